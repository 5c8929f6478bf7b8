// A loss that is linear in the layers, so that its weights are its gradient.
#pragma once

#include "raster/engine.h"
#include "raster/scenes.h"

namespace splat::test {

using Pictures = std::array<Image, kCallerLayers>;

inline LayerArrays<float> arrays_of(Pictures& pictures) {
  return {&pictures[0].pixels[0].x, &pictures[1].pixels[0].x, &pictures[2].pixels[0].x};
}

inline LayerArrays<const float> arrays_of(const Pictures& pictures, uint32_t layers) {
  LayerArrays<const float> arrays{};
  for (int layer = 0; layer < kCallerLayers; ++layer) {
    if (has(layers, layer)) arrays[layer] = &pictures[layer].pixels[0].x;
  }
  return arrays;
}

inline Pictures drawn_layers(Engine& engine, const Camera& camera, Vec3f background) {
  Pictures pictures;
  pictures.fill(Image(camera.width, camera.height));
  engine.render_layers(camera, background, arrays_of(pictures));
  return pictures;
}

inline Pictures layer_weights(const Camera& camera) {
  Draws draws(11);
  Pictures weights;
  weights.fill(Image(camera.width, camera.height));
  for (Image& layer : weights) {
    const float share = 1 / static_cast<float>(layer.pixels.size());
    for (Vec3f& weight : layer.pixels) weight = share * draws.vector(-1, 2);
  }
  return weights;
}

inline double weighed(const Pictures& drawn, const Pictures& weights) {
  double sum = 0;
  for (int layer = 0; layer < kCallerLayers; ++layer) {
    for (size_t i = 0; i < drawn[layer].pixels.size(); ++i) {
      sum += dot(drawn[layer].pixels[i].as<double>(), weights[layer].pixels[i].as<double>());
    }
  }
  return sum;
}

}  // namespace splat::test

#include "io/datasets/remap.h"

#include <tbb/parallel_for.h>

#include "io/datasets/pixel_sum.h"

namespace splat {

Remap::Remap(const Lens& lens, const Lens& pinhole)
    : sources_(pinhole.size.width, pinhole.size.height) {
  tbb::parallel_for(0, sources_.height, [&](int y) {
    for (int x = 0; x < sources_.width; ++x) {
      const Vec2<double> source = lens.project(pinhole.pinhole_ray(x, y));
      sources_.at(x, y) = {
          static_cast<float>(clamped(source.x - 0.5, 0.0, lens.size.width - 1.0)),
          static_cast<float>(clamped(source.y - 0.5, 0.0, lens.size.height - 1.0))};
    }
  });
}

Photo Remap::apply(const Photo& photo) const {
  Photo result(sources_.width, sources_.height);
  for (size_t i = 0; i < result.pixels.size(); ++i) {
    const Vec2<float> source = sources_.pixels[i];
    const int x = static_cast<int>(source.x);
    const int y = static_cast<int>(source.y);
    const float right = source.x - static_cast<float>(x);
    const float down = source.y - static_cast<float>(y);
    // A neighbour of weight 0 may lie outside the photo.
    const int next = right > 0 ? 1 : 0;
    const Rgba8* upper = &photo.at(x, y);
    const Rgba8* lower = down > 0 ? upper + photo.width : upper;
    PixelSum sum;
    sum.add(upper[0], (1 - right) * (1 - down));
    sum.add(upper[next], right * (1 - down));
    sum.add(lower[0], (1 - right) * down);
    sum.add(lower[next], right * down);
    result.pixels[i] = sum.pixel();
  }
  return result;
}

}  // namespace splat

#include "raster/reference/reference_engine.h"

#include <algorithm>

#include "raster/host/compare.h"
#include "raster/host/host_engine.h"
#include "raster/host/tiles.h"
#include "raster/reference/direct_loss.h"

namespace splat::reference {
namespace {

using Pass = ViewPass<double>;

// The visible splats, nearest first. Depths are compared in single precision, where other engines
// and viewers find their ties.
std::vector<uint32_t> depth_order(const Pass& pass) {
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < pass.projected().size(); ++i) {
    if (pass.projected()[i].footprint.visible) order.push_back(i);
  }
  const auto depth = [&](uint32_t i) {
    return static_cast<float>(pass.projected()[i].footprint.depth);
  };
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) { return depth(a) < depth(b); });
  return order;
}

// One splat's part in one pixel.
struct Layer {
  uint32_t splat;
  Vec2<double> offset;
  double alpha;
  bool capped;
  double transmittance;  // Of all that is in front.
};

// Calls visit(x, y, the pixel's layers from the front) for every pixel.
template <class Visit>
void for_each_pixel(const Pass& pass, const Visit& visit) {
  const std::vector<uint32_t> order = depth_order(pass);
  std::vector<uint32_t> on_row;
  std::vector<Layer> layers;
  for (int y = 0; y < pass.camera().height; ++y) {
    on_row = order;
    std::erase_if(on_row, [&](uint32_t i) {
      const Footprint<double>& footprint = pass.projected()[i].footprint;
      return std::abs(y + 0.5 - footprint.centre.y) > footprint.reach.y;
    });
    for (int x = 0; x < pass.camera().width; ++x) {
      layers.clear();
      double transmittance = 1;
      for (const uint32_t i : on_row) {
        const Footprint<double>& footprint = pass.projected()[i].footprint;
        const Vec2<double> offset{x + 0.5 - footprint.centre.x, y + 0.5 - footprint.centre.y};
        if (std::abs(offset.x) > footprint.reach.x) continue;
        const double uncapped = fragment_alpha(footprint.conic, footprint.opacity, offset);
        if (uncapped < kMinAlpha) continue;
        const double alpha = std::min(uncapped, kMaxAlpha);
        // Two capped layers land exactly on the limit, which double rounding would miss.
        if (transmittance * (1 - alpha) <= kMinTransmittance * (1 + 1e-12)) break;
        layers.push_back({i, offset, alpha, uncapped > kMaxAlpha, transmittance});
        transmittance *= 1 - alpha;
      }
      visit(x, y, layers);
    }
  }
}

Vec3d over(const Layer& layer, Vec3d colour, Vec3d behind) {
  return layer.alpha * colour + (1 - layer.alpha) * behind;
}

Raster<Vec3d> blend(const Pass& pass, Vec3d background) {
  Raster<Vec3d> image(pass.camera().width, pass.camera().height, background);
  for_each_pixel(pass, [&](int x, int y, const std::vector<Layer>& layers) {
    for (size_t i = layers.size(); i-- > 0;) {
      image.at(x, y) = over(layers[i], pass.projected()[layers[i].splat].colour, image.at(x, y));
    }
  });
  return image;
}

void add_fragment(BlendSums<double>& sums, const Layer& layer, Vec3d contrast, Vec3d grad,
                  Vec3d error) {
  const double weight = layer.alpha * layer.transmittance;
  const double g = layer.capped ? 0 : weight * dot(grad, contrast);
  const auto [x, y] = layer.offset;
  sums.g += g;
  sums.gx += g * x;
  sums.gy += g * y;
  sums.gxx += g * x * x;
  sums.gxy += g * x * y;
  sums.gyy += g * y * y;
  sums.absolute_g += std::abs(g);
  sums.grad_colour += weight * grad;
  sums.weight += weight;
  sums.error += weight * (std::abs(error.x) + std::abs(error.y) + std::abs(error.z)) / 3;
}

class ReferenceEngine final : public HostEngine<double> {
 public:
  using HostEngine::HostEngine;

 protected:
  Image draw(Pass& pass, Vec3f background) override {
    const Raster<Vec3d> exact = blend(pass, background.as<double>());
    Image image(exact.width, exact.height);
    for (size_t i = 0; i < image.pixels.size(); ++i) image.pixels[i] = exact.pixels[i].as<float>();
    return image;
  }

  TileLists list_tiles(Pass& pass) override {
    const std::vector<uint32_t> order = depth_order(pass);
    TileLists lists{{0}, {}};
    for (int y = 0; y * kTileSize < pass.camera().height; ++y) {
      for (int x = 0; x * kTileSize < pass.camera().width; ++x) {
        for (const uint32_t i : order) {
          const Footprint<double>& footprint = pass.projected()[i].footprint;
          if (least_exponent(footprint, x, y) <= exponent_limit(footprint)) {
            lists.splats.push_back(i);
          }
        }
        lists.offsets.push_back(static_cast<uint32_t>(lists.splats.size()));
      }
    }
    return lists;
  }

  LossValue differentiate(Pass& pass, const Photo& photo, const Comparison<double>& comparison,
                          const Loss& terms, bool /*observe*/, StageClock& clock) override {
    const Vec3d background = comparison.background;
    Raster<Vec3d> image = blend(pass, background);
    clock.lap(Stage::blend);

    Raster<Vec3d> target(photo.width, photo.height);
    for (size_t i = 0; i < photo.pixels.size(); ++i) {
      target.pixels[i] = composite(photo.pixels[i], background);
    }
    Raster<Vec3d> gradient;
    const LossValue loss = compare(comparison, photo, image, gradient, [&] {
      LossAndGradient direct = direct_loss(image, target, terms);
      gradient = std::move(direct.gradient);
      return direct.value;
    });
    clock.lap(Stage::loss);

    pass.sums().assign(count(), {});
    for_each_pixel(pass, [&](int x, int y, const std::vector<Layer>& layers) {
      Vec3d behind = background;
      for (size_t i = layers.size(); i-- > 0;) {
        const Layer& layer = layers[i];
        const Vec3d colour = pass.projected()[layer.splat].colour;
        add_fragment(pass.sums()[layer.splat], layer, colour - behind, gradient.at(x, y),
                     image.at(x, y) - target.at(x, y));
        behind = over(layer, colour, behind);
      }
    });
    clock.lap(Stage::blend_backward);
    return loss;
  }

  [[nodiscard]] size_t pair_bytes() const override { return 0; }
};

}  // namespace

std::unique_ptr<Engine> make_engine(const EngineRequest& request) {
  return std::make_unique<ReferenceEngine>(request);
}

}  // namespace splat::reference

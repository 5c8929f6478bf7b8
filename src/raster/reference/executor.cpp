// The executor that the others are judged by: double precision, and written to be read, not to be
// fast.

#include "raster/host/executor.h"

#include <algorithm>
#include <ranges>

#include "raster/devices.h"
#include "raster/reference/direct_loss.h"
#include "raster/reference/view_pass.h"

namespace splat::reference {
namespace {

// The visible splats, nearest first. Depths are compared in single precision, where other engines
// and viewers find their ties.
std::vector<uint32_t> depth_order(const ViewPass& pass) {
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
struct Fragment {
  uint32_t splat;
  Vec2<double> offset;
  double alpha;
  bool capped;
  double transmittance;  // Of all that is in front.
};

// Calls visit(x, y, the pixel's fragments from the front) for every pixel.
template <class Visit>
void for_each_pixel(const ViewPass& pass, const Visit& visit) {
  const std::vector<uint32_t> order = depth_order(pass);
  std::vector<uint32_t> on_row;
  std::vector<Fragment> fragments;
  for (int y = 0; y < pass.camera().height; ++y) {
    on_row = order;
    std::erase_if(on_row, [&](uint32_t i) {
      const Footprint<double>& footprint = pass.projected()[i].footprint;
      return std::abs(y + 0.5 - footprint.centre.y) > footprint.reach.y;
    });
    for (int x = 0; x < pass.camera().width; ++x) {
      fragments.clear();
      double transmittance = 1;
      for (const uint32_t i : on_row) {
        const Footprint<double>& footprint = pass.projected()[i].footprint;
        const Vec2<double> offset{x + 0.5 - footprint.centre.x, y + 0.5 - footprint.centre.y};
        if (std::abs(offset.x) > footprint.reach.x) continue;
        const double uncapped = fragment_alpha(footprint.conic, footprint.opacity, offset);
        if (uncapped < kMinAlpha) continue;
        const double alpha = std::min(uncapped, kMaxAlpha);
        // Two capped fragments land exactly on the limit, which double rounding would miss.
        if (transmittance * (1 - alpha) <= kMinTransmittance * (1 + 1e-12)) break;
        fragments.push_back({i, offset, alpha, uncapped > kMaxAlpha, transmittance});
        transmittance *= 1 - alpha;
      }
      visit(x, y, fragments);
    }
  }
}

Vec3d over(const Fragment& fragment, Vec3d colour, Vec3d behind) {
  return fragment.alpha * colour + (1 - fragment.alpha) * behind;
}

void add_fragment(BlendSums<double>& sums, const Fragment& fragment, Vec3d contrast, Vec3d grad,
                  Vec3d error) {
  const double weight = fragment.alpha * fragment.transmittance;
  const double g = fragment.capped ? 0 : weight * dot(grad, contrast);
  const auto [x, y] = fragment.offset;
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

class ReferenceExecutor final : public HostExecutor<double> {
 public:
  using HostExecutor::HostExecutor;

  TileLists read_tile_lists() override {
    const std::vector<uint32_t> order = depth_order(pass_);
    TileLists lists{{0}, {}};
    for (int y = 0; y * kTileSize < pass_.camera().height; ++y) {
      for (int x = 0; x * kTileSize < pass_.camera().width; ++x) {
        for (const uint32_t i : order) {
          const Footprint<double>& footprint = pass_.projected()[i].footprint;
          if (least_exponent(footprint, x, y) <= exponent_limit(footprint)) {
            lists.splats.push_back(i);
          }
        }
        lists.offsets.push_back(static_cast<uint32_t>(lists.splats.size()));
      }
    }
    return lists;
  }

  void read_medians(const Medians& out) override {
    const Camera& camera = task_.camera;
    for_each_pixel(pass_, [&](int x, int y, const std::vector<Fragment>& fragments) {
      MedianRay<double> ray{1, 0, 0};
      uint32_t median = kNoSplat;
      for (const Fragment& fragment : fragments) {
        const Geometry<double> splat = converted<double>(state().splats.geometry(fragment.splat));
        const double nearness =
            dot(nearness_plane<double>(splat, camera, out.lead), {x + 0.5, y + 0.5, 1});
        if (ray.light > kMedianLight) {
          ray.median = nearness;
          median = fragment.splat;
        }
        ray.add(fragment.alpha, nearness);
      }
      const size_t pixel = static_cast<size_t>(y) * camera.width + x;
      out.depths[pixel] = depth_of(ray, camera.fx);
      if (out.splats != nullptr) out.splats[pixel] = ray.light > kMedianLight ? kNoSplat : median;
    });
  }

 private:
  void project() override {
    pass_.project(state().splats, task_.camera, task_.step.sh_degree);
    outcome_.visible = pass_.visible_count();
  }

  // Every pixel looks at every splat.
  void bin() override {}

  [[nodiscard]] Vec3d colour_of(int layer, size_t splat) {
    if (layer == kColourLayer) return pass_.projected()[splat].colour;
    return colour_in_layer(layer, converted<double>(state().splats.geometry(splat)), task_.camera);
  }

  void blend(int layer) override {
    Picture& image = picture(layer);
    image = {task_.camera.width, task_.camera.height, background(layer).as<double>()};
    for_each_pixel(pass_, [&](int x, int y, const std::vector<Fragment>& fragments) {
      for (const Fragment& fragment : std::views::reverse(fragments)) {
        image.at(x, y) = over(fragment, colour_of(layer, fragment.splat), image.at(x, y));
      }
    });
  }

  void photometric_loss() override {
    target_ = {photo_->width, photo_->height};
    for (size_t i = 0; i < target_.pixels.size(); ++i) {
      target_.pixels[i] = composite(photo_->pixels[i], task_.background.as<double>());
    }
    LossAndGradient direct = direct_loss(picture(kColourLayer), target_, job_.objective.loss);
    gradient_[kColourLayer] = std::move(direct.gradient);
    outcome_.loss = direct.value;
  }

  void blend_backward(int layer) override {
    std::vector<BlendSums<double>>& sums = pass_.sums();
    sums.assign(count(), {});
    for_each_pixel(pass_, [&](int x, int y, const std::vector<Fragment>& fragments) {
      Vec3d behind = background(layer).as<double>();
      for (const Fragment& fragment : std::views::reverse(fragments)) {
        const Vec3d colour = colour_of(layer, fragment.splat);
        add_fragment(sums[fragment.splat], fragment, colour - behind, gradient_[layer].at(x, y),
                     picture(kColourLayer).at(x, y) - target_.at(x, y));
        behind = over(fragment, colour, behind);
      }
    });
    if (layer == kColourLayer) return;
    add_to_surface(layer, [&](size_t i) {
      return sums[i].weight > 0 ? std::optional(sums[i]) : std::nullopt;
    });
    pass_.set_surface(surface());
  }

  void sum_pose_gradient() override {
    outcome_.loss.feedback.pose = pass_.pose_gradient(state().splats);
  }
  void write_gradients() override { gradients_ = pass_.gradients(state().splats); }
  void update() override { pass_.update(state(), task_.step, job_.objective); }

  Picture& picture(int layer) override { return pictures_[layer]; }
  [[nodiscard]] size_t bytes_per_splat() const override { return ViewPass::kBytesPerSplat; }
  [[nodiscard]] size_t pair_bytes() const override { return 0; }

  ViewPass pass_;
  std::array<Picture, kLayerCount> pictures_;
  Picture target_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const EngineRequest& request) {
  return std::make_unique<ReferenceExecutor>(request);
}

}  // namespace splat::reference

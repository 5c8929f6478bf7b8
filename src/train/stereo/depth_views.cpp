#include "train/stereo/depth_views.h"

#include <limits>

#include "base/parallel.h"
#include "train/stereo/sweep.h"

namespace splat {
namespace {

Mask confirmed_in(const DepthView& own, std::span<const DepthView> all,
                  std::span<const size_t> partners) {
  Mask confirmed(own.depths.width, own.depths.height);
  for (int y = 0; y < confirmed.height; ++y) {
    for (int x = 0; x < confirmed.width; ++x) {
      const auto agrees = [&](size_t i) {
        const auto seen = all[i].sight(own.point(x, y));
        return seen && all[i].agrees_with(*seen);
      };
      const bool holds =
          own.has_surface(x, y) ? std::ranges::any_of(partners, agrees) : own.depths.at(x, y) > 0;
      confirmed.at(x, y) = holds ? 1 : 0;
    }
  }
  return confirmed;
}

}  // namespace

std::vector<DepthView> depth_views_of(std::span<const Thumbnail> thumbnails,
                                      std::span<const Mask> skies, std::span<const Point> points) {
  const std::vector<SweepPlanes> plans = plan_sweeps(thumbnails, points);
  std::vector<Raster<float>> maps = sweep_depths(thumbnails, plans);
  std::vector<DepthView> views;
  for (size_t i = 0; i < maps.size(); ++i) {
    for (size_t k = 0; !skies.empty() && k < maps[i].pixels.size(); ++k) {
      if (skies[i].pixels[k] != 0) maps[i].pixels[k] = std::numeric_limits<float>::infinity();
    }
    views.push_back({thumbnails[i].camera.as<float>(), std::move(maps[i]), {}});
  }
  parallel_each(views.size(), [&](size_t i) {
    views[i].confirmed = confirmed_in(views[i], views, plans[i].partners);
  });
  return views;
}

}  // namespace splat

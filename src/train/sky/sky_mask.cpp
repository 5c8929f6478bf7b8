#include "train/sky/sky_mask.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "base/parallel.h"
#include "train/sightings.h"

namespace splat {
namespace {

constexpr size_t kMostPoints = 10'000;
constexpr double kBelowHorizon = -0.05;  // The sine of an elevation, as are the heights below.

// How high the points reach in each direction of the compass, as seen from one place.
class Skyline {
 public:
  Skyline(Vec3d eye, std::span<const Point> points, Vec3d up)
      : up_(up),
        east_(normalized(cross(up, std::abs(up.x) < 0.7 ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0}))) {
    // The two highest, since one may be a stray.
    std::array<std::array<double, 2>, kSectors> tops{};
    for (size_t i = 0; i < points.size(); i += points.size() / kMostPoints + 1) {
      const Vec3d towards = points[i].position.as<double>() - eye;
      if (dot(towards, up) <= 0) continue;
      auto& [highest, next] = tops[sector_of(towards)];
      const double height = height_of(towards);
      next = greater(next, lesser(highest, height));
      highest = greater(highest, height);
    }
    for (size_t i = 0; i < kSectors; ++i) {
      for (const size_t beside : {i + kSectors - 1, i, i + 1})
        heights_[i] = greater(heights_[i], tops[beside % kSectors][1]);
    }
  }

  [[nodiscard]] double height_of(Vec3d towards) const {
    return dot(towards, up_) / length(towards);
  }
  [[nodiscard]] bool is_open(Vec3d towards) const {
    constexpr double kMargin = 0.03;
    return height_of(towards) > heights_[sector_of(towards)] + kMargin;
  }

 private:
  static constexpr size_t kSectors = 48;

  [[nodiscard]] size_t sector_of(Vec3d towards) const {
    const double angle = std::atan2(dot(towards, cross(up_, east_)), dot(towards, east_));
    return static_cast<size_t>((angle / (2 * std::numbers::pi) + 1) * kSectors) % kSectors;
  }

  Vec3d up_, east_;
  std::array<double, kSectors> heights_{};
};

// Blue, or bright and grey.
bool looks_like_sky(Rgba8 pixel) {
  return pixel.a != 0 && pixel.b > pixel.r - 8 && pixel.b > pixel.g - 8 &&
         2 * pixel.b - pixel.r > 160;
}

int contrast_of(Rgba8 a, Rgba8 b) {
  return std::max({std::abs(a.r - b.r), std::abs(a.g - b.g), std::abs(a.b - b.b)});
}

constexpr std::array<Vec2<int>, 4> kBeside{{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}};

// The region of smooth sky colour around a pixel, which it marks as visited.
std::vector<Vec2<int>> smooth_region(const Thumbnail& view, Vec2<int> start, Mask& visited) {
  constexpr int kEdge = 10;
  std::vector<Vec2<int>> region{start};
  visited.at(start.x, start.y) = 1;
  for (size_t i = 0; i < region.size(); ++i) {
    const Vec2<int> from = region[i];
    for (const Vec2<int> step : kBeside) {
      const int x = from.x + step.x;
      const int y = from.y + step.y;
      if (x < 0 || y < 0 || x >= visited.width || y >= visited.height || visited.at(x, y) != 0 ||
          !looks_like_sky(view.at(x, y)) ||
          contrast_of(view.at(x, y), view.at(from.x, from.y)) > kEdge) {
        continue;
      }
      visited.at(x, y) = 1;
      region.push_back({x, y});
    }
  }
  return region;
}

// The share of the points in the frame that fall on each pixel.
Raster<double> point_shares(const Camera& camera, std::span<const Point> points) {
  Raster<double> shares(camera.width, camera.height);
  double framed = 0;
  for (size_t i = 0; i < points.size(); i += points.size() / kMostPoints + 1) {
    const auto pixel = pixel_of(camera, points[i].position.as<double>());
    if (!pixel) continue;
    ++shares.at(pixel->x, pixel->y);
    ++framed;
  }
  for (double& share : shares.pixels) share /= greater(framed, 1.0);
  return shares;
}

Mask sky_in(const Thumbnail& view, std::span<const Point> points, Vec3d up) {
  constexpr size_t kSmallestRegion = 12;
  constexpr double kStrayPoints = 0.02;
  std::optional<Skyline> skyline;  // Many views have no use for it, or for the shares.
  Raster<double> shares;
  Mask sky(view.camera.width, view.camera.height);
  Mask visited = sky;
  for (int y = 0; y < sky.height; ++y) {
    for (int x = 0; x < sky.width; ++x) {
      if (visited.at(x, y) != 0 || !looks_like_sky(view.at(x, y))) continue;
      const std::vector<Vec2<int>> region = smooth_region(view, {x, y}, visited);
      if (region.size() < kSmallestRegion) continue;
      if (!skyline) {
        skyline.emplace(view.camera.position(), points, up);
        shares = point_shares(view.camera, points);
      }
      // No point lies behind the sky, so this would be a white wall that runs into a cloud.
      double covered = 0;
      for (const Vec2<int> at : region) covered += shares.at(at.x, at.y);
      if (covered > kStrayPoints) continue;
      const auto is_open = [&](Vec2<int> at) { return skyline->is_open(view.ray(at.x, at.y)); };
      if (10 * std::ranges::count_if(region, is_open) < std::ssize(region)) continue;
      for (const Vec2<int> at : region)
        sky.at(at.x, at.y) = skyline->height_of(view.ray(at.x, at.y)) > kBelowHorizon ? 1 : 0;
    }
  }
  return sky;
}

}  // namespace

std::vector<Mask> sky_masks(std::span<const Thumbnail> thumbnails, std::span<const Point> points,
                            Vec3d up) {
  constexpr double kLeastShare = 0.01;
  std::vector<Mask> masks(thumbnails.size());
  parallel_each(masks.size(), [&](size_t i) { masks[i] = sky_in(thumbnails[i], points, up); });
  double share = 0;
  for (const Mask& mask : masks) {
    share += static_cast<double>(std::ranges::count(mask.pixels, 1)) /
             static_cast<double>(mask.pixels.size() * masks.size());
  }
  if (share < kLeastShare) masks.clear();
  return masks;
}

}  // namespace splat

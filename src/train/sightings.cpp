#include "train/sightings.h"

#include <algorithm>

#include "base/parallel.h"

namespace splat {

std::optional<Vec2<int>> pixel_of(const Camera& camera, Vec3d point) {
  const Vec3d local = camera.from_world(point);
  const double x = camera.fx * local.x / local.z + camera.cx;
  const double y = camera.fy * local.y / local.z + camera.cy;
  const bool framed = local.z > 0 && x >= 0 && y >= 0 && x < camera.width && y < camera.height;
  if (!framed) return std::nullopt;
  return Vec2<int>{static_cast<int>(x), static_cast<int>(y)};
}

std::vector<Sighting> sightings_of(const Dataset& dataset) {
  constexpr size_t kMaxPoints = 30000;
  constexpr size_t kStrays = 5;
  constexpr int kCellsAlong = 20;
  const size_t stride = dataset.points.size() / kMaxPoints + 1;
  std::vector<Sighting> sightings(dataset.train.size());
  parallel_each(sightings.size(), 1, [&](size_t view) {
    const Camera& camera = dataset.train[view].camera;
    auto& [nearest, cell, occupied] = sightings[view];
    cell = divide_up(greater(camera.width, camera.height), kCellsAlong);
    occupied = {divide_up(camera.width, cell), divide_up(camera.height, cell)};
    std::vector<float> depths;
    for (size_t i = 0; i < dataset.points.size(); i += stride) {
      const Vec3d point = dataset.points[i].position.as<double>();
      const auto pixel = pixel_of(camera, point);
      if (!pixel) continue;
      occupied.at(pixel->x / cell, pixel->y / cell) = 1;
      depths.push_back(static_cast<float>(camera.from_world(point).z));
    }
    if (depths.size() <= kStrays) return;
    std::ranges::nth_element(depths, depths.begin() + kStrays);
    nearest = depths[kStrays];
  });
  return sightings;
}

}  // namespace splat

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

std::vector<float> nearest_depths(const Dataset& dataset) {
  constexpr size_t kMaxPoints = 30000;
  constexpr size_t kStrays = 5;
  const size_t stride = dataset.points.size() / kMaxPoints + 1;
  std::vector<float> nearest(dataset.train.size());
  parallel_each(nearest.size(), 1, [&](size_t view) {
    const Camera& camera = dataset.train[view].camera;
    std::vector<float> depths;
    for (size_t i = 0; i < dataset.points.size(); i += stride) {
      const Vec3d point = dataset.points[i].position.as<double>();
      if (pixel_of(camera, point)) depths.push_back(static_cast<float>(camera.from_world(point).z));
    }
    if (depths.size() <= kStrays) return;
    std::ranges::nth_element(depths, depths.begin() + kStrays);
    nearest[view] = depths[kStrays];
  });
  return nearest;
}

}  // namespace splat

#include "scene/open_space.h"

#include <algorithm>
#include <numeric>

#include "math/median.h"
#include "scene/sight.h"
#include "train/sightings.h"

namespace splat {
namespace {

constexpr float kShows = 0.1F;  // Of alpha.

Camera glancing(const Camera& camera) {
  const View view{"", camera};
  return small_cameras({&view, 1}, 1, 96 * 96).front();
}

Glance glance_at(const DepthMap& map) {
  std::vector<float> depths;
  for (size_t i = 0; i < map.depth.pixels.size(); ++i) {
    if (map.alpha.pixels[i] > kShows) depths.push_back(map.depth.pixels[i]);
  }
  return {static_cast<double>(depths.size()) / static_cast<double>(map.depth.pixels.size()),
          quantile_of(depths, 0.1), median_of(depths)};
}

}  // namespace

Glance glance_from(Engine& engine, const Camera& camera) {
  return glance_at(engine.render_depth(glancing(camera)));
}

const DepthMap& OpenSpace::map_of(size_t view) {
  if (!maps_[view]) maps_[view] = engine_.render_depth(glancing(views_[view].camera));
  return *maps_[view];
}

bool OpenSpace::holds(Vec3d point, double slack) {
  constexpr size_t kNeighbours = 2;
  constexpr size_t kWitnesses = 8;
  const auto distance_to = [&](size_t i) { return length(views_[i].camera.position() - point); };
  std::vector<size_t> order(views_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, distance_to);
  for (size_t k = 0; k < lesser(kNeighbours, order.size()); ++k) {
    if (distance_to(order[k]) <= slack * glance_at(map_of(order[k])).clear) return true;
  }
  size_t asked = 0;
  for (const size_t i : order) {
    const Camera camera = glancing(views_[i].camera);
    const auto pixel = pixel_of(camera, point);
    if (!pixel) continue;
    const DepthMap& map = map_of(i);
    if (map.alpha.at(pixel->x, pixel->y) < kShows ||
        camera.from_world(point).z < 0.9 * map.depth.at(pixel->x, pixel->y))
      return true;
    if (++asked == kWitnesses) break;
  }
  return false;
}

}  // namespace splat

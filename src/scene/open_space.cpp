#include "scene/open_space.h"

#include <algorithm>
#include <numeric>

#include "math/median.h"
#include "scene/sight.h"
#include "train/sightings.h"

namespace splat {
namespace {

constexpr float kShows = 0.1F;  // Of alpha.

Camera glancing(const Camera& camera) { return small_camera(camera, 96 * 96); }

double mean_of(const Raster<float>& plane) {
  return std::accumulate(plane.pixels.begin(), plane.pixels.end(), 0.0) /
         static_cast<double>(plane.pixels.size());
}

double raggedness_of(const Raster<float>& depth) {
  Raster<float> jumps(depth.width, depth.height);
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 1; x + 1 < depth.width; ++x) {
      const float bend = depth.at(x - 1, y) + depth.at(x + 1, y) - 2 * depth.at(x, y);
      jumps.at(x, y) = std::abs(bend) > 0.03F * depth.at(x, y) ? 1 : 0;
    }
  }
  return mean_of(jumps);
}

Glance glance_at(const DepthMap& map) {
  std::vector<float> depths;
  for (size_t i = 0; i < map.depth.pixels.size(); ++i) {
    if (map.alpha.pixels[i] > kShows) depths.push_back(map.depth.pixels[i]);
  }
  return {mean_of(map.alpha), quantile_of(depths, 0.1), median_of(depths),
          raggedness_of(map.depth)};
}

}  // namespace

Glance glance_from(Engine& engine, const Camera& camera) {
  return glance_at(engine.render_depth(glancing(camera)));
}

double detail_from(Engine& engine, const Camera& camera) {
  const Image image = engine.render(glancing(camera), {});
  Raster<float> steps(image.width, image.height);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 1; x < image.width; ++x)
      steps.at(x, y) = length(image.at(x, y) - image.at(x - 1, y));
  }
  return mean_of(steps);
}

double hidden_within(const Splats& splats, const Camera& camera, double reach) {
  const Vec3f eye = camera.position().as<float>();
  std::vector<uint32_t> near;
  for (uint32_t i = 0; i < splats.size(); ++i) {
    const Vec3f offset = splats.means[i] - eye;
    if (dot(offset, offset) < reach * reach) near.push_back(i);
  }
  const Camera small = glancing(camera);
  const Splats shapes = shapes_of(splats, near);
  double hidden = 0;
  Sight(shapes, small).weigh({small.width, small.height, 1}, [&](uint32_t /*splat*/, float weight) {
    hidden += weight;
  });
  return hidden / small.width / small.height;
}

const OpenSpace::Seen& OpenSpace::seen_by(size_t view) {
  std::optional<Seen>& seen = seen_[view];
  if (!seen) {
    DepthMap map = engine_.render_depth(glancing(views_[view].camera));
    const double clear = glance_at(map).clear;
    seen = Seen{std::move(map), clear};
  }
  return *seen;
}

bool OpenSpace::holds(Vec3d point, double slack) {
  constexpr size_t kNeighbours = 2;
  constexpr size_t kWitnesses = 8;
  const auto distance_to = [&](size_t i) { return length(views_[i].camera.position() - point); };
  std::vector<size_t> order(views_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, distance_to);
  for (size_t k = 0; k < lesser(kNeighbours, order.size()); ++k) {
    if (distance_to(order[k]) <= slack * seen_by(order[k]).clear) return true;
  }
  size_t asked = 0;
  for (const size_t i : order) {
    const Camera camera = glancing(views_[i].camera);
    const auto pixel = pixel_of(camera, point);
    if (!pixel) continue;
    const DepthMap& map = seen_by(i).map;
    if (map.alpha.at(pixel->x, pixel->y) < kShows ||
        camera.from_world(point).z < 0.9 * map.depth.at(pixel->x, pixel->y))
      return true;
    if (++asked == kWitnesses) break;
  }
  return false;
}

}  // namespace splat

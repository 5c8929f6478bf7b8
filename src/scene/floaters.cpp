#include "scene/floaters.h"

#include <algorithm>
#include <nanoflann.hpp>

#include "base/components.h"
#include "base/parallel.h"
#include "math/median.h"
#include "model/measures.h"
#include "scene/sight.h"
#include "train/scenery.h"
#include "train/sightings.h"

namespace splat {
namespace {

// Some of the splats, with the members that nanoflann asks for.
struct Centres {
  const Splats& splats;
  std::vector<uint32_t> members;

  [[nodiscard]] size_t kdtree_get_point_count() const { return members.size(); }
  [[nodiscard]] float kdtree_get_pt(size_t i, size_t axis) const {
    const Vec3f mean = splats.means[members[i]];
    return axis == 0 ? mean.x : axis == 1 ? mean.y : mean.z;
  }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

class Neighbourhood {
 public:
  static constexpr size_t kCount = 8;

  explicit Neighbourhood(Centres centres) : centres_(std::move(centres)), tree_(3, centres_) {}

  // If there are fewer members, the rest are `splat` itself.
  [[nodiscard]] std::array<uint32_t, kCount> nearest(uint32_t splat) const {
    std::array<uint32_t, kCount> found{};
    std::array<float, kCount> squared{};
    const auto [x, y, z] = centres_.splats.means[splat];
    const size_t count =
        tree_.knnSearch(std::array{x, y, z}.data(), kCount, found.data(), squared.data());
    for (size_t k = 0; k < kCount; ++k) found[k] = k < count ? centres_.members[found[k]] : splat;
    return found;
  }

 private:
  Centres centres_;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Centres>, Centres, 3>
      tree_;
};

float size_of(const Splats& splats, size_t i) { return std::exp(largest(splats.log_scales[i])); }

// Marks the small clumps that touch no large one.
void mark_strays(const Splats& splats, const Centres& scene, std::span<const View> views,
                 std::vector<bool>& floaters) {
  const Spread spread = spread_of(
      scene.members.size(), [&](size_t i) { return splats.means[scene.members[i]].as<double>(); });
  const auto touch = [&](uint32_t a, uint32_t b) {
    // Far parts of a scene are made of fewer splats.
    const double gap =
        0.04 * greater(length(splats.means[a].as<double>() - spread.centre), spread.radius);
    return length(splats.means[a] - splats.means[b]) <
           gap + size_of(splats, a) + size_of(splats, b);
  };
  std::vector<std::array<uint32_t, Neighbourhood::kCount>> links(scene.members.size());
  const Neighbourhood all(scene);
  parallel_each(links.size(), kSplatGrain, [&](size_t i) {
    const uint32_t splat = scene.members[i];
    links[i] = all.nearest(splat);
    std::ranges::replace_if(links[i], [&](uint32_t other) { return !touch(splat, other); }, splat);
  });
  Components clumps(splats.size());
  for (size_t i = 0; i < links.size(); ++i) {
    for (const uint32_t other : links[i]) clumps.join(scene.members[i], other);
  }
  const auto smallest = clamped<size_t>(scene.members.size() / 200, 2, 500);
  Centres large{splats};
  std::vector<uint32_t> doubted;
  for (const uint32_t splat : scene.members)
    (clumps.size(splat) >= smallest ? large.members : doubted).push_back(splat);
  if (large.members.size() < doubted.size()) return;  // The scene itself is so thin.
  // The splats of a dense clump are all each other's nearest, whatever it rests on.
  const Neighbourhood solid(std::move(large));
  std::vector<bool> rests(splats.size());
  // Beyond the cameras, a tree or a hill may be a few large splats that touch nothing.
  const double backdrop =
      greater(3 * spread.radius, 1.2 * quantile_of(views, 0.95, [&](const View& view) {
                                   return length(view.camera.position() - spread.centre);
                                 }));
  for (const uint32_t splat : doubted) {
    const double out = length(splats.means[splat].as<double>() - spread.centre);
    if (rests[clumps.root(splat)] || (out > backdrop && size_of(splats, splat) > 0.005 * out) ||
        std::ranges::any_of(solid.nearest(splat),
                            [&](uint32_t other) { return other != splat && touch(splat, other); }))
      rests[clumps.root(splat)] = true;
  }
  for (const uint32_t splat : doubted) floaters[splat] = !rests[clumps.root(splat)];
}

// The least depth around each pixel, so that a splat on an edge is not taken for one before it.
Raster<float> nearest_around(const Raster<float>& depth) {
  Raster<float> nearest = depth;
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 0; x < depth.width; ++x) {
      for (int j = greater(y - 1, 0); j <= lesser(y + 1, depth.height - 1); ++j) {
        for (int i = greater(x - 1, 0); i <= lesser(x + 1, depth.width - 1); ++i)
          nearest.at(x, y) = lesser(nearest.at(x, y), depth.at(i, j));
      }
    }
  }
  return nearest;
}

// Marks blobs that hang close before the few cameras that see them, and which those see past. One
// that many see stands for something real, such as glare or glass.
void mark_haze(const Splats& splats, const Centres& scene, std::span<const View> views,
               std::vector<bool>& floaters) {
  const std::vector<Camera> cameras = small_cameras(views, 64, 160 * 120);
  const Scenery scenery(splats);
  Tally doubt(splats.size());
  Tally seen(splats.size());
  parallel_each(cameras.size(), [&](size_t c) {
    const Camera& camera = cameras[c];
    const Raster<float> depth = nearest_around(Sight(splats, camera).picture().depth);
    const double close = 0.5 * scenery.from(camera).depth;
    for (const uint32_t splat : scene.members) {
      const Vec3d mean = splats.means[splat].as<double>();
      const auto pixel = pixel_of(camera, mean);
      if (!pixel) continue;
      const double z = camera.from_world(mean).z;
      const double surface = depth.at(pixel->x, pixel->y);
      // Wires and twigs are seen through too, but are thin.
      const auto [a, b, d] = splats.log_scales[splat];
      const double width = std::exp(a + b + d - std::min({a, b, d}) - std::max({a, b, d}));
      if (z > 1.1 * surface) continue;
      seen.add(splat, 1);
      if (z < lesser(0.75 * surface, close) && width * camera.fx > z) doubt.add(splat, 1);
    }
  });
  const double few = greater(0.1 * static_cast<double>(cameras.size()), 1.0);
  for (const uint32_t splat : scene.members) {
    if (2 * doubt[splat] > seen[splat] && seen[splat] <= few) floaters[splat] = true;
  }
}

}  // namespace

std::vector<bool> find_floaters(const Splats& splats, SkyMark sky, std::span<const View> views) {
  Centres scene{splats};
  for (uint32_t i = 0; i < splats.size(); ++i) {
    if (!sky.holds(splats.means[i])) scene.members.push_back(i);
  }
  std::vector<bool> floaters(splats.size());
  if (scene.members.empty()) return floaters;
  mark_strays(splats, scene, views, floaters);
  mark_haze(splats, scene, views, floaters);
  return floaters;
}

}  // namespace splat

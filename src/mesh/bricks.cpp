// Which bricks a field needs.
#include <algorithm>
#include <iterator>
#include <utility>

#include "base/parallel.h"
#include "mesh/fusion.h"

namespace splat::mesh {
namespace {

using Keys = std::vector<BrickKey>;

// The bricks near one view's surfaces. Lengths are in voxels.
class Gatherer {
 public:
  void add(Vec3f point, float margin) {
    if (!(largest(Vec3f{abs(point.x), abs(point.y), abs(point.z)}) + margin < kFarthestVoxel))
      return;
    const std::array box{brick_at(point - Vec3f{margin, margin, margin}),
                         brick_at(point + Vec3f{margin, margin, margin})};
    if (std::exchange(last_, box) == box) return;
    for (int z = box[0].z; z <= box[1].z; ++z) {
      for (int y = box[0].y; y <= box[1].y; ++y) {
        for (int x = box[0].x; x <= box[1].x; ++x) {
          const BrickKey key = key_of({x, y, z});
          if (std::exchange(recent_[key % recent_.size()], key) != key) keys_.push_back(key);
        }
      }
    }
  }

  Keys sorted() {
    std::ranges::sort(keys_);
    return {keys_.begin(), std::ranges::unique(keys_).begin()};
  }

 private:
  Keys keys_;
  std::array<BrickKey, 4096> recent_{};
  std::array<Place, 2> last_{{{1, 1, 1}, {}}};
};

Keys bricks_of(const DepthView& view, float voxel, int stride) {
  constexpr float kMargin = 2;  // A cube of voxels, and some for the depth's noise.
  const Pinhole<float> camera = view.camera.as<float>();
  const Vec3f eye = (1 / voxel) * camera.position();
  Gatherer gatherer;
  for (int y = 0; y + stride < camera.height; y += stride) {
    for (int x = 0; x + stride < camera.width; x += stride) {
      const float depth = view.depths.at(x, y) / voxel;
      if (!(depth > 0)) continue;
      const Vec3f ray = camera.ray_through(x, y) * camera.rotation;
      const float spacing = static_cast<float>(stride) * depth / camera.fx;
      const float margin = greater(kMargin, 0.6F * spacing);
      gatherer.add(eye + depth * ray, margin);
      // A surface that is seen at a slant goes far between two rays.
      for (const float next : {view.depths.at(x + stride, y), view.depths.at(x, y + stride)}) {
        const float gap = next / voxel - depth;
        if (!(next > 0 && abs(gap) < kSteepest * spacing)) continue;
        const int steps = static_cast<int>(abs(gap) / (kBrickSide + margin));
        for (int i = 1; i <= steps; ++i)
          gatherer.add(
              eye + (depth + gap * static_cast<float>(i) / static_cast<float>(steps + 1)) * ray,
              margin);
      }
    }
  }
  return gatherer.sorted();
}

struct Sightings {
  Keys once, twice;  // At least so often.
};

Keys either_of(const Keys& a, const Keys& b) {
  Keys all;
  all.reserve(a.size() + b.size());
  std::ranges::set_union(a, b, std::back_inserter(all));
  return all;
}

Sightings sightings_in(std::span<const DepthView> views, float voxel, int stride) {
  if (views.size() == 1) return {bricks_of(views[0], voxel, stride), {}};
  const std::array halves{views.first(views.size() / 2), views.subspan(views.size() / 2)};
  std::array<Sightings, 2> found;
  parallel_each(2, [&](size_t i) { found[i] = sightings_in(halves[i], voxel, stride); });
  const auto& [a, b] = found;
  Keys both;
  std::ranges::set_intersection(a.once, b.once, std::back_inserter(both));
  return {either_of(a.once, b.once), either_of(both, either_of(a.twice, b.twice))};
}

}  // namespace

std::vector<BrickKey> bricks_near(std::span<const DepthView> views, float voxel, int stride) {
  return views.empty() ? Keys() : sightings_in(views, voxel, stride).twice;
}

}  // namespace splat::mesh

// Which bricks a field needs.
#include <algorithm>
#include <iterator>
#include <utility>

#include "base/parallel.h"
#include "mesh/fusion.h"

namespace splat::mesh {
namespace {

constexpr int kKeyBits = 17;
constexpr int kKeyOffset = 1 << (kKeyBits - 1);
static_assert(kKeyOffset > kFarthestVoxel / kBrickSide + 1);

using Keys = std::vector<BrickKey>;

// Each bit of a byte, with two zeros above it.
constexpr auto kSpreadBytes = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    for (int bit = 0; bit < 8; ++bit) table[byte] |= (byte >> bit & 1U) << (3 * bit);
  }
  return table;
}();

Place brick_at(Vec3f voxels) {
  const auto along = [](float at) {
    return static_cast<int>(at / kBrickSide + kKeyOffset) - kKeyOffset;
  };
  return {along(voxels.x), along(voxels.y), along(voxels.z)};
}

Keys bricks_of(const DepthView& view, float voxel, int stride) {
  constexpr float kMargin = 2;  // In voxels: a cube of them, and some for the depth's noise.
  const Pinhole<float> camera = view.camera.as<float>();
  const Vec3f eye = (1 / voxel) * camera.position();
  Keys keys;
  std::array<BrickKey, 4096> recent{};
  for (int y = stride / 2; y < camera.height; y += stride) {
    std::array<Place, 2> last{{{1, 1, 1}, {}}};
    for (int x = stride / 2; x < camera.width; x += stride) {
      const float depth = view.depths.at(x, y) / voxel;
      if (!(depth > 0)) continue;
      const Vec3f point = eye + depth * (camera.ray_through(x, y) * camera.rotation);
      const float margin = greater(kMargin, 0.6F * static_cast<float>(stride) * depth / camera.fx);
      if (!(largest(Vec3f{abs(point.x), abs(point.y), abs(point.z)}) + margin < kFarthestVoxel))
        continue;
      const std::array box{brick_at(point - Vec3f{margin, margin, margin}),
                           brick_at(point + Vec3f{margin, margin, margin})};
      if (std::exchange(last, box) == box) continue;
      for (int k = box[0].z; k <= box[1].z; ++k) {
        for (int j = box[0].y; j <= box[1].y; ++j) {
          for (int i = box[0].x; i <= box[1].x; ++i) {
            const BrickKey key = key_of({i, j, k});
            if (std::exchange(recent[key % recent.size()], key) != key) keys.push_back(key);
          }
        }
      }
    }
  }
  std::ranges::sort(keys);
  return {keys.begin(), std::ranges::unique(keys).begin()};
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

BrickKey key_of(Place brick) {
  const auto spread = [](int place) {
    const auto bits = static_cast<uint32_t>(place + kKeyOffset);
    return kSpreadBytes[bits & 255] | BrickKey{kSpreadBytes[bits >> 8 & 255]} << 24 |
           BrickKey{kSpreadBytes[bits >> 16]} << 48;
  };
  return spread(brick.x) | spread(brick.y) << 1 | spread(brick.z) << 2;
}

Place place_of(BrickKey key) {
  const auto gather = [&](int first) {
    int place = 0;
    for (int bit = 0; bit < kKeyBits; ++bit)
      place |= static_cast<int>(key >> (first + 3 * bit) & 1) << bit;
    return place - kKeyOffset;
  };
  return {gather(0), gather(1), gather(2)};
}

std::vector<BrickKey> bricks_near(std::span<const DepthView> views, float voxel, int stride) {
  return views.empty() ? Keys() : sightings_in(views, voxel, stride).twice;
}

}  // namespace splat::mesh

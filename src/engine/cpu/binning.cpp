#include "engine/cpu/binning.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "engine/host/parallel.h"
#include "engine/host/tiles.h"
#include "splat/error.h"

namespace splat::cpu {
namespace {

struct Tiling {
  int across, down;
  TileTest test;

  template <class Visit>
  void for_each_tile(const Footprint<float>& footprint, const Visit& visit) const {
    if (!footprint.visible) return;
    const auto tile_at = [](float pixel, int tiles) {
      return static_cast<int>(std::clamp(pixel / kTileSize, 0.0F, static_cast<float>(tiles - 1)));
    };
    const int left = tile_at(footprint.centre.x - footprint.reach.x, across);
    const int right = tile_at(footprint.centre.x + footprint.reach.x, across);
    const int top = tile_at(footprint.centre.y - footprint.reach.y, down);
    const int bottom = tile_at(footprint.centre.y + footprint.reach.y, down);
    const double limit = exponent_limit(footprint);
    for (int y = top; y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) {
        if (test == TileTest::box || least_exponent(footprint, x, y) <= limit) {
          visit(y * across + x);
        }
      }
    }
  }
};

void emit_pairs(std::span<const Projected<float>> splats, const Tiling& tiling, Bins& bins) {
  bins.first_pair.assign(splats.size() + 1, 0);
  parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
    tiling.for_each_tile(splats[i].footprint, [&](int /*tile*/) { ++bins.first_pair[i + 1]; });
  });
  uint64_t pairs = 0;
  for (uint32_t& first : bins.first_pair) {
    pairs += first;
    first = static_cast<uint32_t>(pairs);
  }
  if (pairs > std::numeric_limits<uint32_t>::max()) {
    throw Error("the splats cover too many tiles; use a smaller image or fewer splats");
  }
  bins.tile_of_pair.resize(pairs);
  parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
    uint32_t pair = bins.first_pair[i];
    tiling.for_each_tile(splats[i].footprint, [&](int tile) { bins.tile_of_pair[pair++] = tile; });
  });
}

}  // namespace

void bin(const ViewPass<float>& pass, TileTest test, Bins& bins) {
  const std::vector<Projected<float>>& splats = pass.projected();
  const Tiling tiling{divide_up(pass.camera().width, kTileSize),
                      divide_up(pass.camera().height, kTileSize), test};
  bins.tiles_across = tiling.across;
  emit_pairs(splats, tiling, bins);

  bins.offsets.assign(static_cast<size_t>(tiling.across) * tiling.down + 1, 0);
  for (const uint32_t tile : bins.tile_of_pair) ++bins.offsets[tile + 1];
  std::partial_sum(bins.offsets.begin(), bins.offsets.end(), bins.offsets.begin());
  std::vector<uint32_t> next = bins.offsets;
  bins.entries.resize(bins.tile_of_pair.size());
  for (uint32_t i = 0; i < splats.size(); ++i) {
    for (uint32_t pair = bins.first_pair[i]; pair < bins.first_pair[i + 1]; ++pair) {
      bins.entries[next[bins.tile_of_pair[pair]]++] = {splats[i].footprint.depth, i, pair};
    }
  }
}

void sort_lists(Bins& bins) {
  parallel_each(bins.tile_count(), 1, [&](size_t tile) {
    // Entries arrive in index order, which a stable sort keeps among equal depths.
    std::stable_sort(bins.entries.begin() + bins.offsets[tile],
                     bins.entries.begin() + bins.offsets[tile + 1],
                     [](const Entry& a, const Entry& b) { return a.depth < b.depth; });
  });
}

}  // namespace splat::cpu

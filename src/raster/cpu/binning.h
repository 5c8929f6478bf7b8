// Pairs of a splat and a tile, listed by tile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "raster/cpu/splat_pass.h"

namespace splat::cpu {

struct Entry {
  uint32_t depth;  // The bits of a positive float, which order as it does.
  uint32_t splat;
  uint32_t pair;  // As in PairSums.
};

// The pairs of one batch of splats, splat by splat.
struct Emitted {
  size_t count = 0;  // The next three have room to spare.
  std::vector<int32_t> tiles, splats;
  std::vector<float> depths;
  std::vector<uint32_t> places;  // For each tile: first its count, then where its next entry goes.
  uint32_t first_pair = 0;
};

struct Bins {
  std::vector<Emitted> batches;
  std::vector<uint32_t> offsets;  // Into `entries`, as in TileLists.
  std::vector<Entry> entries;     // With room to spare.

  [[nodiscard]] size_t pair_count() const { return offsets.back(); }
  [[nodiscard]] size_t tile_count() const { return offsets.size() - 1; }
  [[nodiscard]] std::span<const Entry> list(size_t tile) const {
    return std::span(entries).subspan(offsets[tile], offsets[tile + 1] - offsets[tile]);
  }
};

enum class TileTest : uint8_t { box, exact };

// Also numbers the pairs, as PairSums::first.
void bin(const Projection& view, TileTest test, Bins& bins, std::vector<uint32_t>& first);
// Nearest first, and then by index.
void sort_lists(Bins& bins);

}  // namespace splat::cpu

// Pairs of a splat and a tile, listed by tile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/host/view_pass.h"

namespace splat::cpu {

struct Entry {
  float depth;
  uint32_t splat;
  uint32_t pair;  // Pairs are numbered splat by splat.
};

struct Bins {
  int tiles_across = 0;
  std::vector<uint32_t> first_pair;  // Of each splat, and then the count.
  std::vector<uint32_t> tile_of_pair;
  std::vector<uint32_t> offsets;  // Into `entries`, as in TileLists.
  std::vector<Entry> entries;

  [[nodiscard]] size_t tile_count() const { return offsets.size() - 1; }
  [[nodiscard]] std::span<const Entry> list(size_t tile) const {
    return std::span(entries).subspan(offsets[tile], offsets[tile + 1] - offsets[tile]);
  }
};

enum class TileTest : uint8_t { box, exact };

void bin(const ViewPass<float>& pass, TileTest test, Bins& bins);
// Nearest first, and then by index.
void sort_lists(Bins& bins);

}  // namespace splat::cpu

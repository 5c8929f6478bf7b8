// The account of a pipeline's device memory at its peak, but for the photos.
#pragma once

#include "config/options.h"
#include "raster/cuda/store/store.cuh"

namespace splat::cuda {

// In bytes. A pair is of a splat and a tile.
struct Costs {
  size_t fixed, per_splat, per_tile, per_pair;

  // Leaves room for a view that sees every splat, and for splats that fill it many times over.
  [[nodiscard]] size_t splats_within(size_t bytes, size_t tiles) const;
  [[nodiscard]] size_t pairs_within(size_t bytes, size_t splats, size_t tiles) const;
};

// For Work::draw, of standard renders alone. Otherwise, of those and of training with that recipe.
Costs costs_of(const Store& store, int sh_degree, const Backend& backend, const Recipe& recipe,
               Kept kept);

}  // namespace splat::cuda

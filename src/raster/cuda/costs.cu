// Whatever a step or an edit allocates has its line here.
#include <bit>

#include "raster/cuda/costs.cuh"
#include "raster/cuda/step/clusters.cuh"
#include "raster/cuda/step/emit.cuh"
#include "raster/cuda/step/segments.cuh"
#include "raster/executor.h"

namespace splat::cuda {
namespace {

constexpr size_t kWordBytes = sizeof(uint32_t);
constexpr size_t kPlaneBytes = kTilePixels * sizeof(float);  // A tile's share.
constexpr size_t kPairScratchBytes = 2 * sizeof(Word64);
constexpr size_t kPairsPerTile = 512;  // Beyond kPairsPerSplat for each splat.
constexpr size_t kPolicyArrays = 12;   // The most that a density policy holds at once.

Costs drawing_costs(const Backend& backend, size_t layers) {
  // The radix sort's counts, the least parcel, and buffers of a few words.
  constexpr size_t kOddments = size_t{1} << 20U;
  // Its count, offset, turn and spans.
  constexpr size_t kTileListBytes =
      (kCounterStride + 1) * kWordBytes + sizeof(Turn) + 8 * sizeof(LargeBoxes::Span);
  const size_t sprite =
      2 * sizeof(uint4) + (holds(backend, {"dtype", "packed"}) ? 2 : 1) * kWordBytes;
  Costs costs{.fixed = (kPlanCapacity + 1) * (sizeof(Frame) + sizeof(Totals)) + kOddments,
              .per_splat = sizeof(TileBox) + kWordBytes + layers * sprite,
              .per_tile = (8 * layers + 3) * kPlaneBytes + kTileListBytes,
              .per_pair = kWordBytes + kPairScratchBytes};
  if (holds(backend, {"culling", "cluster"})) costs.per_splat += sizeof(Cluster) / kWarp;
  if (!holds(backend, {"tile_sort", "tile_counting"})) {
    costs.per_splat += (holds(backend, {"tile_sort", "depth_then_tile"}) ? 5 : 1) * kWordBytes;
    costs.per_pair += kWordBytes;
  }
  return costs;
}

void add_training_costs(Costs& costs, int sh_degree, const Backend& backend, const Recipe& recipe) {
  const bool layered = recipe.layers != bit(kColourLayer);
  costs.per_splat += (holds(backend, {"deterministic", "true"}) ? 2 : 1) * sizeof(SumList) +
                     kPolicyArrays * sizeof(float);
  if (recipe.bands_coast) costs.per_splat += sizeof(uint16_t);
  if (layered) costs.per_splat += sizeof(SurfaceGradient<float>);
  if (holds(backend, {"optimizer", "separate"}))
    costs.per_splat += FullLayout::columns(sh_degree) * sizeof(uint4) + sizeof(bool);
  costs.per_tile += std::popcount(recipe.given) * 3 * kPlaneBytes;
  if (holds(backend, {"ssim", "separable"})) costs.per_tile += 6 * 4 * kPlaneBytes;
  if (holds(backend, {"forward", "tensor"})) {
    // Notes lie over the pairs' scratch, and with more layers in a buffer of their own as well.
    const size_t notes =
        kPatchesPerTile * ((layered ? 2 : 1) * sizeof(SegmentNotes) + sizeof(Segment));
    static_assert(kPatchesPerTile * sizeof(SegmentNotes) >= kSegmentLength * kPairScratchBytes);
    costs.per_tile += notes;
    costs.per_pair += divide_up<size_t>(notes, kSegmentLength) - kPairScratchBytes;
  }
}

}  // namespace

size_t Costs::splats_within(size_t bytes, size_t tiles) const {
  const size_t taken = fixed + tiles * (per_tile + kPairsPerTile * per_pair);
  const size_t splats = (bytes - std::min(taken, bytes)) / (per_splat + kPairsPerSplat * per_pair);
  return splats / kCapacityStep * kCapacityStep;
}

size_t Costs::pairs_within(size_t bytes, size_t splats, size_t tiles) const {
  return (bytes - std::min(fixed + splats * per_splat + tiles * per_tile, bytes)) / per_pair;
}

Costs costs_of(const Store& store, int sh_degree, const Backend& backend, const Recipe& recipe,
               Kept kept) {
  Costs costs = drawing_costs(backend, std::popcount(recipe.layers));
  if (recipe.work != Work::draw) {
    add_training_costs(costs, sh_degree, backend, recipe);
    // A growing table's copy takes the place of the workspace, but not of a policy's arrays.
    const size_t growing = store.row_bytes(sh_degree) + kPolicyArrays * sizeof(float);
    const size_t pairs = kPairsPerSplat * costs.per_pair;
    costs.per_splat = std::max(costs.per_splat + pairs, growing) - pairs;
  }
  costs.per_splat += store.bytes_per_splat(sh_degree, kept);
  return costs;
}

}  // namespace splat::cuda

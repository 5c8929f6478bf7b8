// One sort of all pairs by 64-bit keys, as in the original method.
#include "raster/cuda/step/binning.cuh"

namespace splat::cuda {
namespace {

void sort_globally(Pipeline& pipeline) {
  emit_and_sort<Word64>(pipeline, nullptr, 32 + tile_bits(pipeline));
}

const Registration<StageCode> kTileSortGlobalRadix{"tile_sort", "global_radix", sort_globally};

}  // namespace
}  // namespace splat::cuda

// Each step reads its pair count back and allocates exactly that.
#include "raster/cuda/step/segments.cuh"

namespace splat::cuda {
namespace {

void allocate_pairs(Pipeline& pipeline) {
  pipeline.queue.download(&pipeline.limits.pairs, &pipeline.control->outcome.pairs, 1);
  pipeline.limits.pairs = lesser(pipeline.limits.pairs, kCountCeiling - 1);
  pipeline.workspace.release(kScratch);
  pipeline.workspace.release("tile_splats");
  if (pipeline.is_segmented(kColourLayer)) segments_of(pipeline);  // They may need more of it.
  pipeline.pair_scratch();
  pipeline.tiles();
}

const Registration<StageCode> kBinningPerIterAlloc{"binning", "per_iter_alloc", allocate_pairs};

}  // namespace
}  // namespace splat::cuda

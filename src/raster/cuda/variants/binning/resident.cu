// Pair buffers stay as they are. A step that overflows them is repeated in larger ones.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void keep_buffers(Pipeline& pipeline) {
  pipeline.pair_scratch();
  pipeline.tiles();
}

const Registration<StageCode> kBinningResident{"binning", "resident", keep_buffers};

}  // namespace
}  // namespace splat::cuda

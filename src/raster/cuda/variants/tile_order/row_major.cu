// Block b takes tile b.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void keep_order(Pipeline& pipeline) { pipeline.tile_order = nullptr; }

const Registration<StageCode> kTileOrderRowMajor{"tile_order", "row_major", keep_order};

}  // namespace
}  // namespace splat::cuda

// A thread tests its splat's ellipse against each tile of its box (Radl et al. 2024).
#include "raster/cuda/step/emit.cuh"

namespace splat::cuda {
namespace {

struct ExactTest {
  static __device__ bool keeps(const Ellipse& ellipse, uint32_t column, uint32_t row) {
    return ellipse.touches(column * kTileSize, row * kTileSize, kTileSize);
  }
};

const Registration<EmitterCode> kEmitPairsStopThePop{"emit_pairs", "stop_the_pop",
                                                     Emitter<ThreadWalker<ExactTest>>::code()};

}  // namespace
}  // namespace splat::cuda

// A thread emits every tile of its splat's bounding box.
#include "raster/cuda/step/emit.cuh"

namespace splat::cuda {
namespace {

struct WholeBox {
  static __device__ bool keeps(const Ellipse& /*ellipse*/, uint32_t /*column*/, uint32_t /*row*/) {
    return true;
  }
};

const Registration<EmitterCode> kEmitPairsBox{"emit_pairs", "box",
                                              Emitter<ThreadWalker<WholeBox>>::code()};

}  // namespace
}  // namespace splat::cuda

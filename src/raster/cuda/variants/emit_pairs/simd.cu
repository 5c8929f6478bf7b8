// The tiles of all a block's boxes are laid end to end and tested a warp's worth at a time, so
// that a large splat is shared out and small ones fill the lanes between them.
#include "raster/cuda/step/emit.cuh"

namespace splat::cuda {
namespace {

struct SharedWalker {
  template <class Visit>
  static __device__ void walk(const Frame& frame, const Projected& projected, uint32_t splat,
                              const Visit& visit) {
    __shared__ Candidate candidates[kEmitThreads];
    __shared__ uint32_t starts[kEmitThreads];

    const TileBox box = splat != kNoSplat ? projected.boxes[splat] : TileBox{};
    uint32_t area = 0;
    if (box.width > 0) {
      const uint32_t depth = projected.depths[splat];
      candidates[threadIdx.x] = {box, projected.ellipse(splat), splat, depth};
      area = depth < LargeBoxes::kCut ? box.area() : 0;
    }
    const Prefix<uint32_t> prefix = block_prefix(area);
    starts[threadIdx.x] = prefix.before;
    __syncthreads();

    for (uint32_t index = threadIdx.x; index - lane() < prefix.total; index += kEmitThreads) {
      Pair pair{};
      if (index < prefix.total) {
        uint32_t owner = 0;
#pragma unroll
        for (uint32_t step = kEmitThreads / 2; step > 0; step /= 2) {
          if (starts[owner + step] <= index) owner += step;
        }
        pair = pair_in_box(frame, candidates[owner], index - starts[owner]);
        pair.owner = owner;
      }
      visit(pair);
    }
  }
};

const Registration<EmitterCode> kEmitPairsSimd{"emit_pairs", "simd", Emitter<SharedWalker>::code()};
// The same, after the projection has set large boxes aside.
const Registration<EmitterCode> kEmitPairsSpans{"emit_pairs", "spans",
                                                Emitter<SharedWalker>::code()};

}  // namespace
}  // namespace splat::cuda

// The tiles of all a block's boxes are laid end to end and tested a warp's worth at a time, so
// that a large splat is shared out and small ones fill the lanes between them.
#include "raster/cuda/step/emit.cuh"

namespace splat::cuda {
namespace {

struct SharedWalker {
  template <class Visit>
  static __device__ void walk(const Frame& frame, const Projected& projected, uint32_t splat,
                              const Visit& visit) {
    struct Candidate {
      TileBox box;
      Ellipse ellipse;
      uint32_t splat, depth;
    };
    __shared__ Candidate candidates[kEmitThreads];
    __shared__ uint32_t starts[kEmitThreads];

    const TileBox box = splat != kNoSplat ? projected.boxes[splat] : TileBox{};
    if (box.width > 0)
      candidates[threadIdx.x] = {box, projected.ellipse(splat), splat, projected.depths[splat]};
    const Prefix<uint32_t> prefix = block_prefix(box.area());
    starts[threadIdx.x] = prefix.before;
    __syncthreads();

    for (uint32_t index = threadIdx.x; index - lane() < prefix.total; index += kEmitThreads) {
      Pair pair{};
      if (index < prefix.total) {
#pragma unroll
        for (uint32_t step = kEmitThreads / 2; step > 0; step /= 2) {
          if (starts[pair.owner + step] <= index) pair.owner += step;
        }
        const Candidate candidate = candidates[pair.owner];
        const uint32_t within = index - starts[pair.owner];
        const uint32_t column = candidate.box.left + within % candidate.box.width;
        const uint32_t row = candidate.box.top + within / candidate.box.width;
        const bool kept = candidate.ellipse.touches(column * kTileSize, row * kTileSize, kTileSize);
        pair = {kept ? row * frame.tiles_across + column : kNoTile,
                column,
                row,
                candidate.splat,
                candidate.depth,
                candidate.ellipse,
                pair.owner};
      }
      visit(pair);
    }
  }
};

const Registration<EmitterCode> kEmitPairsSimd{"emit_pairs", "simd", Emitter<SharedWalker>::code()};

}  // namespace
}  // namespace splat::cuda

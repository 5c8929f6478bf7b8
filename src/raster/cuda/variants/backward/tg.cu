// The four warps' sums meet in shared memory, so that a tile adds to a splat once.
#include "raster/cuda/step/reduce.cuh"

namespace splat::cuda {
namespace {

struct BlockReducer : WarpReducer {
  static constexpr bool kWholeBlock = true;
  using WarpReducer::WarpReducer;

  __device__ void end_batch(uint32_t count) const {
    centre_batch(batch(), reduction(), count);
    __syncthreads();
    if (warp() == 0) {
      // The other warps' batches follow the first's.
      for (uint32_t i = lane(); i < count * kSumCount; i += kWarp) {
        for (uint32_t other = 1; other < kPatchesPerTile; ++other) {
          batch()[i / kSumCount].values[i % kSumCount] +=
              batch()[other * kWarp + i / kSumCount].values[i % kSumCount];
        }
      }
      __syncwarp();
      commit_batch(batch(), reduction(), count);
    }
    __syncthreads();
  }
};

const Registration<StageCode> kBackwardTg{"backward", "tg", launch_blend_backward<BlockReducer>};

}  // namespace
}  // namespace splat::cuda

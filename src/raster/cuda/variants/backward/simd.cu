// Each warp sums its patch by shuffles, and adds that to the splat.
#include "raster/cuda/step/reduce.cuh"

namespace splat::cuda {
namespace {

struct SimdReducer : WarpReducer {
  static constexpr bool kWholeBlock = false;
  using WarpReducer::WarpReducer;

  __device__ void end_batch(uint32_t count) const {
    centre_batch(batch(), reduction(), count);
    commit_batch(batch(), reduction(), count);
  }
};

const Registration<StageCode> kBackwardSimd{"backward", "simd", launch_blend_backward<SimdReducer>};

}  // namespace
}  // namespace splat::cuda

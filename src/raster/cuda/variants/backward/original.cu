// Every pixel adds to the splat by itself, as in the original method.
#include "raster/cuda/step/reduce.cuh"

namespace splat::cuda {
namespace {

class PixelReducer {
 public:
  struct Shared {};
  static constexpr bool kWholeBlock = false;

  __device__ PixelReducer(Shared& /*shared*/, const Reduction& reduction) : reduction_(reduction) {}

  __device__ void add(uint32_t /*j*/, const Entry& entry, const Terms& terms) const {
#pragma unroll
    for (int pixel = 0; pixel < 2; ++pixel) {
      if (terms.weight[pixel] == 0) continue;
      const SumList sums = about_splat(pixel_sums(reduction_.pixels, terms, pixel), entry);
#pragma unroll
      for (int i = 0; i < kSumCount; ++i) {
        if (i <= kWeightSum || reduction_.pixels.observed)
          reduction_.sums.add(entry.tag, i, sums.values[i]);
      }
    }
  }
  static __device__ void skip(uint32_t /*j*/) {}
  static __device__ void end_group(uint32_t /*first*/) {}
  static __device__ void end_batch(uint32_t /*count*/) {}

 private:
  Reduction reduction_;
};

const Registration<StageCode> kBackwardOriginal{"backward", "original",
                                                launch_blend_backward<PixelReducer>};

}  // namespace
}  // namespace splat::cuda

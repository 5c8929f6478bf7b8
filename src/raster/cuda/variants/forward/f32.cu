// Colours are summed in single precision.
#include "raster/cuda/step/blend.cuh"

namespace splat::cuda {
namespace {

struct SingleAccumulator {
  std::array<Vec3f, 2> sums{};

  static __device__ Vec3f prepare(Vec3f colour) { return colour; }
  __device__ void add(Vec3f colour, const std::array<float, 2>& weights,
                      const std::array<bool, 2>& counts) {
    if (counts[0]) sums[0] += weights[0] * colour;
    if (counts[1]) sums[1] += weights[1] * colour;
  }
  [[nodiscard]] __device__ Vec3f get(int pixel) const { return sums[pixel]; }
};

const Registration<StageCode> kForwardF32{"forward", "f32", launch_blend<SingleAccumulator>};

}  // namespace
}  // namespace splat::cuda

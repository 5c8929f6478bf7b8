// Colours are summed in half precision, both of a lane's pixels in one instruction.
#include "raster/cuda/step/blend.cuh"

namespace splat::cuda {
namespace {

struct HalfAccumulator {
  Vec3<uint32_t> sums{};

  // Each channel becomes a pair of halves, carried in a float's bits.
  static __device__ Vec3f prepare(Vec3f colour) {
    const auto twice = [](float value) { return __uint_as_float(pack_halves(value, value)); };
    return {twice(colour.x), twice(colour.y), twice(colour.z)};
  }
  __device__ void add(Vec3f colour, const std::array<float, 2>& weights,
                      const std::array<bool, 2>& counts) {
    const uint32_t both = pack_halves(counts[0] ? weights[0] : 0.0F, counts[1] ? weights[1] : 0.0F);
    sums = {multiply_add_halves(both, __float_as_uint(colour.x), sums.x),
            multiply_add_halves(both, __float_as_uint(colour.y), sums.y),
            multiply_add_halves(both, __float_as_uint(colour.z), sums.z)};
  }
  [[nodiscard]] __device__ Vec3f get(int pixel) const {
    const auto half = [pixel](uint32_t bits) {
      return pixel == 0 ? unpack_halves(bits).x : unpack_halves(bits).y;
    };
    return {half(sums.x), half(sums.y), half(sums.z)};
  }
};

const Registration<StageCode> kForwardF16{"forward", "f16", launch_blend<HalfAccumulator>};

}  // namespace
}  // namespace splat::cuda

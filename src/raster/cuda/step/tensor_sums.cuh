// The sums over a patch are matrix products, made on tensor cores for 16 splats at a time:
//
//   G[splat, pixel] · monomials[pixel, 6]                        the moments
//   W[splat, pixel] · (gradient RGB, 1, error)[pixel] + |G| · 1  the other six sums
//
// The terms are rounded to bfloat16 and summed in single precision. The monomials are exact, so all
// six moments are those of the same rounded G, and moving them to the splat's centre loses nothing.
#pragma once

#include "raster/cuda/step/reduce.cuh"

namespace splat::cuda {

inline constexpr uint32_t kProducts = 4;  // Each covers 16 pixels.

// Lane (n, t) = (lane / 4, lane % 4) has columns 2t and 2t + 1 of rows n and n + 8.
struct GroupSums {
  float4 moments, others;

  __device__ void store(SumList& upper_row, SumList& lower_row) const {
    const uint32_t t = lane() % 4;
    if (t == 3) return;
    auto* upper = reinterpret_cast<float2*>(&upper_row);
    auto* lower = reinterpret_cast<float2*>(&lower_row);
    upper[t] = {moments.x, moments.y};
    lower[t] = {moments.z, moments.w};
    upper[3 + t] = {others.x, others.y};
    lower[3 + t] = {others.z, others.w};
  }
};

// The products' right-hand sides.
class PixelColumns {
 public:
  // `source(product, half)` is the lane whose pixels this lane supplies in that half of a product.
  // They pass through `spare`, which is shared memory.
  template <class Source>
  __device__ PixelColumns(const LanePixels& pixels, uint2* spare, const Source& source) {
    constexpr size_t kPitch = kWarp + 4;
    const auto& [offset, g, error, observed, inside] = pixels;
    const float x = offset.x;
    const float y = offset.y;
    uint2* own = spare + lane();
    own[0] = {pack_bfloats(1, 1), pack_bfloats(g[0].x, g[1].x)};
    own[kPitch] = {pack_bfloats(x, x + 1), pack_bfloats(g[0].y, g[1].y)};
    own[2 * kPitch] = {pack_bfloats(y, y), pack_bfloats(g[0].z, g[1].z)};
    own[3 * kPitch] = {pack_bfloats(x * x, (x + 1) * (x + 1)), pack_bfloats(1, 1)};
    own[4 * kPitch] = {pack_bfloats(x * y, (x + 1) * y), pack_bfloats(error[0], error[1])};
    own[5 * kPitch] = {pack_bfloats(y * y, y * y), 0};
    __syncwarp();
    // Nobody reads the sums of the last two columns.
    const uint2* column = spare + lesser(lane() / 4, 5U) * kPitch;
#pragma unroll
    for (uint32_t p = 0; p < kProducts; ++p) {
      const uint2 first = column[source(p, 0)];
      const uint2 second = column[source(p, 1)];
      monomials_[p] = {first.x, second.x};
      others_[p] = {first.y, second.y};
    }
    __syncwarp();
  }

  [[nodiscard]] __device__ GroupSums sum(const std::array<uint4, kProducts>& g,
                                         const std::array<uint4, kProducts>& weights,
                                         bool observed) const {
    constexpr uint32_t kMagnitudes = 0x7fff7fffU;
    GroupSums sums{};
#pragma unroll
    for (uint32_t p = 0; p < kProducts; ++p) {
      multiply_add_bfloat_tiles(sums.moments, g[p], monomials_[p]);
      multiply_add_bfloat_tiles(sums.others, weights[p], others_[p]);
    }
    if (!observed) return sums;
    const uint32_t last_column = lane() / 4 == 5 ? pack_bfloats(1, 1) : 0;
#pragma unroll
    for (const auto [x, y, z, w] : g) {
      multiply_add_bfloat_tiles(
          sums.others, {x & kMagnitudes, y & kMagnitudes, z & kMagnitudes, w & kMagnitudes},
          {last_column, last_column});
    }
    return sums;
  }

 private:
  std::array<uint2, kProducts> monomials_{};
  std::array<uint2, kProducts> others_{};
};

}  // namespace splat::cuda

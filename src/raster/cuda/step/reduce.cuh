// What the variants of `backward` share.
#pragma once

#include "raster/cuda/step/blend_backward.cuh"

namespace splat::cuda {

inline constexpr int kWeightSum = 9;  // Its place in a SumList.

// One of a lane's pixels, with the moments taken about the patch's middle.
__device__ __forceinline__ SumList pixel_sums(const LanePixels& pixels, const Terms& terms, int i) {
  const float x = pixels.offset.x + static_cast<float>(i);
  const float y = pixels.offset.y;
  const float g = terms.g[i];
  const float w = terms.weight[i];
  const Vec3f colour = w * pixels.gradient[i];
  return {{g, g * x, g * y, g * x * x, g * x * y, g * y * y, colour.x, colour.y, colour.z, w,
           w * pixels.error[i], fabsf(g)}};
}

// Moves the moments to the splat's centre, and drops the gradient of a colour that was clamped to
// 0.
__device__ __forceinline__ SumList about_splat(const SumList& sums, const Entry& entry) {
  const auto& v = sums.values;
  const auto [x, y] = entry.centre;
  const float gx = v[1] - x * v[0];
  const float gy = v[2] - y * v[0];
  return {{v[0], gx, gy, v[3] - x * (v[1] + gx), v[4] - y * v[1] - x * gy, v[5] - y * (v[2] + gy),
           entry.colour.x != 0 ? v[6] : 0, entry.colour.y != 0 ? v[7] : 0,
           entry.colour.z != 0 ? v[8] : 0, v[9], v[10], v[11]}};
}

// Lane j finishes entry j's sums, in place.
__device__ __forceinline__ void centre_batch(SumList* batch, const Reduction& reduction,
                                             uint32_t count) {
  __syncwarp();
  if (lane() < count) batch[lane()] = about_splat(batch[lane()], reduction.entries[lane()]);
  __syncwarp();
}

// A warp adds a batch to the splats' sums. Neighbouring lanes take neighbouring addresses.
__device__ __forceinline__ void commit_batch(const SumList* batch, const Reduction& reduction,
                                             uint32_t count) {
  const Sums& sums = reduction.sums;
  if (sums.fixed_point) {
#pragma unroll 4
    for (uint32_t i = lane(); i < count * kSumCount; i += kWarp) {
      const auto& values = batch[i / kSumCount].values;
      if (values[kWeightSum] == 0) continue;
      sums.add(reduction.entries[i / kSumCount].tag, static_cast<int>(i % kSumCount),
               values[i % kSumCount]);
    }
    return;
  }
#pragma unroll
  for (uint32_t round = 0; round < kSumQuads; ++round) {
    const uint32_t i = round * kWarp + lane();
    const uint32_t entry = i / kSumQuads;
    const uint32_t splat = reduction.entries[entry].tag;
    const float4 quad = reinterpret_cast<const float4*>(batch)[i];
    const bool adds = (entry < count) & (batch[entry].values[kWeightSum] != 0);
    if (adds) atomic_add4(sums.quads(0) + (splat * kSumQuads + i - entry * kSumQuads), quad);
  }
}

// Sums each entry over the warp by shuffles. Each round, a lane passes on half of the values that
// it still holds, so twelve sums take 16 shuffles and not 60.
class WarpReducer {
 public:
  struct Shared {
    SumList batches[kPatchesPerTile][kWarp];
  };

  __device__ WarpReducer(Shared& shared, const Reduction& reduction)
      : batch_(shared.batches[warp()]), reduction_(reduction) {}

  __device__ void add(uint32_t j, const Entry& /*entry*/, const Terms& terms) const {
    const SumList left = pixel_sums(reduction_.pixels, terms, 0);
    const SumList right = pixel_sums(reduction_.pixels, terms, 1);
    std::array<float, kWarp / 2> held{};
#pragma unroll
    for (int i = 0; i < kSumCount; ++i) held[i] = left.values[i] + right.values[i];
    halve<8>(held);
    halve<4>(held);
    halve<2>(held);
    halve<1>(held);
    const float sum = held[0] + __shfl_xor_sync(kAllLanes, held[0], 1);
    if (lane() % 2 == 0 && lane() / 2 < kSumCount) batch_[j].values[lane() / 2] = sum;
  }
  __device__ void skip(uint32_t j) const {
    if (lane() < kSumCount) batch_[j].values[lane()] = 0;
  }
  static __device__ void end_group(uint32_t /*first*/) {}

 protected:
  [[nodiscard]] __device__ SumList* batch() const { return batch_; }
  [[nodiscard]] __device__ const Reduction& reduction() const { return reduction_; }

 private:
  template <int kKept>
  static __device__ void halve(std::array<float, kWarp / 2>& held) {
    const bool upper = (lane() & (2 * kKept)) != 0;
#pragma unroll
    for (int i = 0; i < kKept; ++i) {
      const float passed = upper ? held[i] : held[kKept + i];
      held[i] = (upper ? held[kKept + i] : held[i]) + __shfl_xor_sync(kAllLanes, passed, 2 * kKept);
    }
  }

  SumList* batch_;
  Reduction reduction_;
};

}  // namespace splat::cuda

// Each splat's BlendSums on the device. They are zero between steps.
#pragma once

#include <array>

#include "gpu/cuda/warp.cuh"
#include "math/blend.h"

namespace splat::cuda {

inline constexpr int kSumCount = 12;
inline constexpr int kSumQuads = kSumCount / 4;

// The members of BlendSums, in order.
struct alignas(16) SumList {
  std::array<float, kSumCount> values;
};

struct Sums {
  void* data;
  // The option `deterministic`: 64-bit integers, whose sum does not depend on the order.
  bool fixed_point;

  [[nodiscard]] __device__ float4* quads(size_t splat) const {
    return static_cast<float4*>(data) + splat * kSumQuads;
  }
  [[nodiscard]] __device__ Word64* words(size_t splat) const {
    return static_cast<Word64*>(data) + splat * kSumCount;
  }

  // Integer steps to 1. Higher moments get more range, enough for a splat that fills a 4K image.
  static __device__ float steps(int index) {
    if (index == 0 || index >= 6) return 0x1p32F;
    return index < 3 ? 0x1p29F : 0x1p22F;
  }

  __device__ void add(uint32_t splat, int index, float value) const {
    if (fixed_point) {
      atomicAdd(words(splat) + index, static_cast<Word64>(__float2ll_rn(value * steps(index))));
    } else {
      atomicAdd(reinterpret_cast<float*>(quads(splat)) + index, value);
    }
  }

  __device__ void add(uint32_t splat, const SumList& list) const {
    if (fixed_point) {
#pragma unroll
      for (int i = 0; i < kSumCount; ++i) add(splat, i, list.values[i]);
      return;
    }
#pragma unroll
    for (int i = 0; i < kSumQuads; ++i)
      atomic_add4(quads(splat) + i, reinterpret_cast<const float4*>(&list)[i]);
  }

  // A splat's sums, of the loss times `m`.
  [[nodiscard]] __device__ BlendSums<float> read(uint32_t splat, float m) const {
    const std::array<float, kSumCount> v = fixed_point ? read_words(splat) : read_quads(splat);
    return {
        m * v[0], m * v[1], m * v[2], m * v[3], m * v[4], m * v[5], {m * v[6], m * v[7], m * v[8]},
        v[9],     v[10],    m * v[11]};
  }

  // Reads them, of the mean loss, and zeroes them.
  [[nodiscard]] __device__ BlendSums<float> take(uint32_t splat, float mean_factor) const {
    const BlendSums<float> sums = read(splat, mean_factor);
    if (sums.weight != 0) {
      float4* cells = fixed_point ? reinterpret_cast<float4*>(words(splat)) : quads(splat);
#pragma unroll
      for (int i = 0; i < 2 * kSumQuads; ++i) {
        if (fixed_point || i < kSumQuads) cells[i] = {};
      }
    }
    return sums;
  }

 private:
  [[nodiscard]] __device__ std::array<float, kSumCount> read_quads(uint32_t splat) const {
    return reinterpret_cast<const SumList*>(quads(splat))->values;
  }

  [[nodiscard]] __device__ std::array<float, kSumCount> read_words(uint32_t splat) const {
    std::array<float, kSumCount> values{};
#pragma unroll
    for (int i = 0; i < kSumCount; i += 2) {
      const longlong2 pair = *reinterpret_cast<const longlong2*>(words(splat) + i);
      values[i] = static_cast<float>(pair.x) * (1 / steps(i));
      values[i + 1] = static_cast<float>(pair.y) * (1 / steps(i + 1));
    }
    return values;
  }
};

}  // namespace splat::cuda

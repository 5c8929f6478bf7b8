// Cooperation within a warp and within a block. Blocks are one-dimensional.
#pragma once

#include "gpu/cuda/ptx.cuh"
#include "math/vec.h"

namespace splat::cuda {

using Word64 = unsigned long long;  // The type that 64-bit atomics take.

inline constexpr uint32_t kWarp = 32;
inline constexpr uint32_t kAllLanes = 0xffffffffU;
inline constexpr uint32_t kCountCeiling = 0x7fffffffU;

__device__ __forceinline__ uint32_t lane() { return threadIdx.x % kWarp; }
__device__ __forceinline__ uint32_t warp() { return threadIdx.x / kWarp; }
__device__ __forceinline__ uint32_t thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// How many lanes of `mask` come before this one.
__device__ __forceinline__ uint32_t rank_in(uint32_t mask) {
  return __popc(mask & ((1U << lane()) - 1));
}

// Counts saturate, so that a total too large for any buffer cannot wrap into a small one.
__host__ __device__ __forceinline__ uint32_t plus(uint32_t a, uint32_t b) {
  return lesser(a + b, kCountCeiling);
}
template <class T>
__host__ __device__ __forceinline__ T plus(T a, T b) {
  return a + b;
}

template <class T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
  for (int step = kWarp / 2; step > 0; step /= 2) {
    value = plus(value, __shfl_xor_sync(kAllLanes, value, step));
  }
  return value;
}

__device__ __forceinline__ uint32_t warp_max(uint32_t value) {
#pragma unroll
  for (int step = kWarp / 2; step > 0; step /= 2) {
    value = greater(value, __shfl_xor_sync(kAllLanes, value, step));
  }
  return value;
}

__device__ __forceinline__ uint32_t warp_or(uint32_t bits) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(kAllLanes, bits);
#else
  for (int step = kWarp / 2; step > 0; step /= 2) bits |= __shfl_xor_sync(kAllLanes, bits, step);
  return bits;
#endif
}

template <class T>
__device__ __forceinline__ T warp_inclusive_sum(T value) {
#pragma unroll
  for (uint32_t step = 1; step < kWarp; step *= 2) {
    const T before = __shfl_up_sync(kAllLanes, value, step);
    if (lane() >= step) value = plus(value, before);
  }
  return value;
}

template <class T>
struct Prefix {
  T before, total;
};

// Every thread of the block calls it. It ends with a barrier.
template <class T>
__device__ __forceinline__ Prefix<T> block_prefix(T value) {
  __shared__ T warp_totals[kWarp];
  const T inclusive = warp_inclusive_sum(value);
  if (lane() == kWarp - 1) warp_totals[warp()] = inclusive;
  __syncthreads();
  const T warps = warp_inclusive_sum(lane() < blockDim.x / kWarp ? warp_totals[lane()] : T{});
  const T earlier_warps =
      __shfl_sync(kAllLanes, warps, static_cast<int>((warp() + kWarp - 1) % kWarp));
  const T earlier_lanes = __shfl_up_sync(kAllLanes, inclusive, 1);
  const T total = __shfl_sync(kAllLanes, warps, kWarp - 1);
  __syncthreads();
  return {plus(warp() > 0 ? earlier_warps : T{}, lane() > 0 ? earlier_lanes : T{}), total};
}

struct Range {
  uint32_t begin, end;
};

// This block's share of `count` items, in order.
__device__ __forceinline__ Range block_share(uint32_t count) {
  const uint32_t share = divide_up(divide_up(count, gridDim.x), kWarp) * kWarp;
  const uint32_t begin = lesser(blockIdx.x * share, count);
  return {begin, lesser(begin + share, count)};
}

}  // namespace splat::cuda

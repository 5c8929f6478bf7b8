// The keywords, vector types and intrinsics that the kernels use. Every warp operation takes all
// lanes.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "threads.h"

#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __shared__ static  // Blocks run one at a time.
#define __launch_bounds__(...)

namespace emulator {

template <class T>
struct alignas(2 * sizeof(T)) Two {
  T x, y;
};
template <class T>
struct alignas(4 * sizeof(T)) Four {
  T x, y, z, w;
};

inline unsigned lane() { return threadIdx.x % kLanes; }

inline unsigned lanes_holding(uint64_t own, uint64_t wanted) {
  const Lanes& lanes = exchange(own);
  unsigned mask = 0;
  for (unsigned i = 0; i < kLanes; ++i) mask |= lanes[i] == wanted ? 1U << i : 0;
  return mask;
}

}  // namespace emulator

using float2 = emulator::Two<float>;
using int2 = emulator::Two<int>;
using uint2 = emulator::Two<unsigned>;
using longlong2 = emulator::Two<long long>;
using float4 = emulator::Four<float>;
using uint4 = emulator::Four<unsigned>;

inline void __syncthreads() { emulator::barrier(false); }
inline int __syncthreads_count(int flag) { return emulator::barrier(flag != 0); }
inline int __syncthreads_or(int flag) { return std::min(__syncthreads_count(flag), 1); }
inline void __syncwarp() { emulator::exchange(0); }

template <class T>
T __shfl_sync(unsigned /*mask*/, T value, unsigned source) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  std::memcpy(&value, &emulator::exchange(bits)[source % emulator::kLanes], sizeof(T));
  return value;
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned flip) {
  return __shfl_sync(mask, value, emulator::lane() ^ flip);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned step) {
  const unsigned own = emulator::lane();
  return __shfl_sync(mask, value, own >= step ? own - step : own);
}
inline unsigned __match_any_sync(unsigned /*mask*/, unsigned value) {
  return emulator::lanes_holding(value, value);
}
inline unsigned __ballot_sync(unsigned /*mask*/, bool flag) {
  return emulator::lanes_holding(flag ? 1 : 0, 1);
}
inline bool __any_sync(unsigned mask, bool flag) { return __ballot_sync(mask, flag) != 0; }
inline bool __all_sync(unsigned mask, bool flag) { return __ballot_sync(mask, flag) == mask; }

template <class T>
T atomicAdd(T* target, T value) {
  return std::exchange(*target, *target + value);
}
template <class T>
T atomicSub(T* target, T value) {
  return std::exchange(*target, *target - value);
}
template <class T>
T atomicMax(T* target, T value) {
  return std::exchange(*target, std::max(*target, value));
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __clz(unsigned bits) { return std::countl_zero(bits); }
inline int __ffs(unsigned bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline float __saturatef(float value) { return std::fmin(std::fmax(value, 0.0F), 1.0F); }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __frcp_rn(float value) { return 1 / value; }
inline float __fsqrt_rn(float value) { return std::sqrt(value); }
inline long long __float2ll_rn(float value) { return std::llrint(value); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const uint64_t bytes = low | static_cast<uint64_t>(high) << 32;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

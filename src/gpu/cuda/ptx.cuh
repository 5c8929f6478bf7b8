// Single instructions that CUDA C++ has no plain spelling for, each with its fallback.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <array>
#include <cstdint>

namespace splat::cuda {

__device__ __forceinline__ float approximate_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ __forceinline__ float approximate_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ __forceinline__ float approximate_sqrt(float x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ __forceinline__ uint64_t clock_nanoseconds() {
  uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// See Grid::starts_early. It also lets the next such kernel start.
__device__ __forceinline__ void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

__device__ __forceinline__ void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Of memory that the kernel does not write.
template <class T>
__device__ __forceinline__ T load_read_only(const T* source) {
  return __ldg(source);
}

// Pairs of 16-bit floats travel as one word, the first in its low half.
__device__ __forceinline__ uint32_t bits_of(__half2_raw pair) {
  return pair.x | static_cast<uint32_t>(pair.y) << 16;
}

__device__ __forceinline__ __half2 halves_of(uint32_t bits) {
  return __half2_raw{static_cast<uint16_t>(bits), static_cast<uint16_t>(bits >> 16)};
}

__device__ __forceinline__ uint32_t pack_halves(float a, float b) {
  return bits_of(__floats2half2_rn(a, b));
}

__device__ __forceinline__ uint32_t pack_halves_toward_zero(float a, float b) {
#if __CUDA_ARCH__ >= 800
  uint32_t pair = 0;
  asm("cvt.rz.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(b), "f"(a));
  return pair;
#else
  return bits_of(__halves2half2(__float2half_rz(a), __float2half_rz(b)));
#endif
}

__device__ __forceinline__ float2 unpack_halves(uint32_t bits) {
  return __half22float2(halves_of(bits));
}

__device__ __forceinline__ uint32_t multiply_add_halves(uint32_t a, uint32_t b, uint32_t c) {
  return bits_of(__hfma2(halves_of(a), halves_of(b), halves_of(c)));
}

// All ones in each half that exceeds its limit.
__device__ __forceinline__ uint32_t halves_above(uint32_t halves, uint32_t limits) {
  return __hgt2_mask(halves_of(halves), halves_of(limits));
}

// A tile is 8x8 halves, of which lane l holds row l / 4 from column 2 · (l % 4). Lane l names row
// l % 8 of tile l / 8, in shared memory.
template <size_t kTiles>
__device__ __forceinline__ std::array<uint32_t, kTiles> load_half_tiles(const uint4* row) {
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(row));
  std::array<uint32_t, kTiles> t{};
  if constexpr (kTiles == 4) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(t[0]), "=r"(t[1]), "=r"(t[2]), "=r"(t[3])
                 : "r"(address)
                 : "memory");
  } else {
    static_assert(kTiles == 2);
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"
                 : "=r"(t[0]), "=r"(t[1])
                 : "r"(address)
                 : "memory");
  }
  return t;
}

__device__ __forceinline__ uint32_t transpose_half_tile(uint32_t tile) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(tile));
  return tile;
}

// sum[16x8] += a[16x8] · b[8x8] across a warp, in the fragment layout of mma.m16n8k8.
__device__ __forceinline__ void multiply_add_half_tiles(float4& sum, uint2 a, uint32_t b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
      : "r"(a.x), "r"(a.y), "r"(b));
}

__device__ __forceinline__ uint32_t pack_bfloats(float a, float b) {
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(a, b);
  return pair.x | static_cast<uint32_t>(pair.y) << 16;
}

// sum[16x8] += a[16x16] · b[16x8] across a warp, in the fragment layout of mma.m16n8k16.
// The engine refuses the variant that uses it on cards before sm_80.
__device__ __forceinline__ void multiply_add_bfloat_tiles([[maybe_unused]] float4& sum,
                                                          [[maybe_unused]] uint4 a,
                                                          [[maybe_unused]] uint2 b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#else
  __trap();
#endif
}

// sum[16x8] += a[16x32] · b[32x8] in unsigned bytes, in the fragment layout of mma.m16n8k32.
__device__ __forceinline__ void multiply_add_byte_tiles(uint4& sum, uint4 a, uint2 b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sum.x), "+r"(sum.y), "+r"(sum.z), "+r"(sum.w)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#else
  const auto quarter = [](uint32_t& left, uint32_t& right, uint32_t row, uint32_t column) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(left), "+r"(right)
        : "r"(row), "r"(column));
  };
  quarter(sum.x, sum.y, a.x, b.x);
  quarter(sum.z, sum.w, a.y, b.x);
  quarter(sum.x, sum.y, a.z, b.y);
  quarter(sum.z, sum.w, a.w, b.y);
#endif
}

__device__ __forceinline__ void atomic_add4(float4* target, float4 value) {
#if __CUDA_ARCH__ >= 900
  atomicAdd(target, value);
#else
  atomicAdd(&target->x, value.x);
  atomicAdd(&target->y, value.y);
  atomicAdd(&target->z, value.z);
  atomicAdd(&target->w, value.w);
#endif
}

}  // namespace splat::cuda

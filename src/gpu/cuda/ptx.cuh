// Single instructions that CUDA C++ has no plain spelling for, each with its fallback.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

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

// Of memory that the kernel does not write.
__device__ __forceinline__ uint4 load_read_only(const uint4* source) { return __ldg(source); }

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
  return bits_of(__halves2half2(__float2half_rz(a), __float2half_rz(b)));
}

__device__ __forceinline__ float2 unpack_halves(uint32_t bits) {
  return __half22float2(halves_of(bits));
}

__device__ __forceinline__ uint32_t multiply_add_halves(uint32_t a, uint32_t b, uint32_t c) {
  return bits_of(__hfma2(halves_of(a), halves_of(b), halves_of(c)));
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

// The thread mapping of blending, forward and backward.
//
// A block takes a tile, and each of its four warps an 8x8 patch, on its own. Lane l has the two
// neighbouring pixels 2l and 2l + 1 of the patch, counted in rows.
#pragma once

#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {

inline constexpr uint32_t kBlendThreads = kPatchesPerTile * kWarp;
inline constexpr float kPatchMiddle = 3.5F;
inline constexpr auto kMaxAlphaF = static_cast<float>(kMaxAlpha);

// The variants of the option `fast_math`.
template <bool kFast>
__device__ __forceinline__ float power_of_two(float x) {
  return kFast ? approximate_exp2(x) : exp2f(x);
}
template <bool kFast>
__device__ __forceinline__ float reciprocal(float x) {
  return kFast ? approximate_reciprocal(x) : __frcp_rn(x);
}

struct Patch {
  uint32_t left, top;
  int x = static_cast<int>(left + lane() % 4 * 2);  // The lane's first pixel.
  int y = static_cast<int>(top + lane() / 4);

  static __device__ Patch of(const Frame& frame, uint32_t tile, uint32_t patch) {
    return {tile % frame.tiles_across * kTileSize + patch % 2 * kPatchSize,
            tile / frame.tiles_across * kTileSize + patch / 2 * kPatchSize};
  }
};

// Where the patch's pixel number `pixel` is, from the patch's middle.
__device__ __forceinline__ float2 patch_offset(uint32_t pixel) {
  const uint32_t row = pixel / kPatchSize;
  return {static_cast<float>(pixel % kPatchSize) - kPatchMiddle,
          static_cast<float>(row) - kPatchMiddle};
}

// A splat as one patch sees it, in shared memory. log2(alpha) is a quadratic in the pixel's offset.
// Both passes go through this code, so they agree to the bit on which fragments count.
struct alignas(16) Entry {
  float constant, by_x, by_y, a;
  float b, c;
  Vec3f colour;
  uint32_t tag;
  float2 centre;  // From the patch's middle.

  static __device__ Entry of(const Sprite& sprite, const Patch& patch, uint32_t tag) {
    const Ellipse& e = sprite.ellipse;
    const float x = e.centre.x - (static_cast<float>(patch.left) + (kPatchMiddle + 0.5F));
    const float y = e.centre.y - (static_cast<float>(patch.top) + (kPatchMiddle + 0.5F));
    return {e.log2_alpha(x, y),
            fmaf(2 * e.a, x, __fmul_rn(e.b, y)),
            fmaf(2 * e.c, y, __fmul_rn(e.b, x)),
            e.a,
            e.b,
            e.c,
            sprite.colour,
            tag,
            {x, y}};
  }
  // Fills out a batch.
  static __device__ Entry invisible() { return {.constant = 2 * kLog2MinAlpha}; }

  // At `offset` and at the pixel to its right.
  [[nodiscard]] __device__ std::array<float, 2> log2_alphas(float2 offset) const {
    const float row = fmaf(fmaf(-c, offset.y, by_y), offset.y, constant);
    const float slope = fmaf(-b, offset.y, by_x);
    const auto at = [&](float x) { return fmaf(fmaf(-a, x, slope), x, row); };
    return {at(offset.x), at(offset.x + 1)};
  }
};

// A lane's two values in a plane.
template <class T>
struct alignas(2 * sizeof(T)) Twin {
  std::array<T, 2> values;
};

template <class T>
__device__ __forceinline__ Twin<T>& twin_at(T* plane, size_t pixel) {
  return *reinterpret_cast<Twin<T>*>(plane + pixel);
}

}  // namespace splat::cuda

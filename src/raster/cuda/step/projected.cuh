// Splats on the screen: written by projection, read by binning and blending.
#pragma once

#include "gpu/cuda/warp.cuh"
#include "math/standard.h"

namespace splat::cuda {

// A tile is blended as four patches, in rows. A listing, one item of a tile's list, is a splat's
// index followed by a bit for each patch that it touches.
inline constexpr uint32_t kPatchSize = 8;
inline constexpr uint32_t kPatchesPerTile = 4;
inline constexpr float kLargestHalf = 65504;

SPLAT_HOST_DEVICE uint32_t splat_of(uint32_t listing) { return listing >> kPatchesPerTile; }

// At offset (x, y) from the centre, log2(alpha) = log2_opacity - (a·x² + b·x·y + c·y²).
struct Ellipse {
  float2 centre;
  float a, b, c;
  float log2_opacity;

  // Explicit roundings, so that every kernel gets the same bits.
  [[nodiscard]] __device__ float log2_alpha(float x, float y) const {
    return fmaf(-x, fmaf(a, x, __fmul_rn(b, y)), fmaf(-y, __fmul_rn(c, y), log2_opacity));
  }

  // Whether alpha reaches kMinAlpha within the pixel centres of a square. The peak lies on one of
  // the two lines through the square's point nearest the centre.
  [[nodiscard]] __device__ bool touches(uint32_t left, uint32_t top, uint32_t size) const {
    constexpr float kRoundingMargin = 1e-3F;
    const float x0 = static_cast<float>(left) + 0.5F - centre.x;
    const float y0 = static_cast<float>(top) + 0.5F - centre.y;
    const float x1 = x0 + static_cast<float>(size - 1);
    const float y1 = y0 + static_cast<float>(size - 1);
    const float near_x = fminf(fmaxf(0.0F, x0), x1);
    const float near_y = fminf(fmaxf(0.0F, y0), y1);
    const float best_y = fminf(fmaxf(-0.5F * b * near_x * approximate_reciprocal(c), y0), y1);
    const float best_x = fminf(fmaxf(-0.5F * b * near_y * approximate_reciprocal(a), x0), x1);
    return fmaxf(log2_alpha(near_x, best_y), log2_alpha(best_x, near_y)) >=
           kLog2MinAlpha - kRoundingMargin;
  }
};

struct Sprite {
  Ellipse ellipse;
  Vec3f colour;
};

// As `forward = tensor` has it stored: one sector, with the colour in half precision.
struct HalvedSprite {
  uint4 first, second;

  // Red and green, and then blue and 1.
  [[nodiscard]] __device__ uint2 colour() const { return {second.z, second.w}; }
  [[nodiscard]] __device__ Sprite decode() const {
    const auto value = [](uint32_t bits) { return __uint_as_float(bits); };
    const float2 red_green = unpack_halves(second.z);
    return {{{value(first.x), value(first.y)},
             value(first.z),
             value(first.w),
             value(second.x),
             value(second.y)},
            {red_green.x, red_green.y, unpack_halves(second.w).x}};
  }
};

// The tiles of a splat's bounding box. All zeros if the splat is not visible.
struct alignas(8) TileBox {
  uint16_t left, top, width, height;

  [[nodiscard]] __device__ uint32_t area() const { return static_cast<uint32_t>(width) * height; }
};

// Large boxes cut into spans of their tiles, for `emit_pairs = spans`. A box is cut only if all its
// spans find room.
struct LargeBoxes {
  static constexpr uint32_t kLeastArea = 48;
  static constexpr uint32_t kSpanTiles = 2 * kWarp;
  static constexpr uint32_t kCut = 0x80000000U;  // Marks the depth of a splat whose box is.

  struct alignas(8) Span {
    uint32_t splat;
    uint32_t first;  // Of the box's tiles. Past its area, if it is not cut after all.
  };
  Span* spans;  // Null for the other variants.
  uint32_t capacity;

  // Gives kCut or 0. `count` is Totals::spans.
  __device__ uint32_t offer(uint32_t splat, uint32_t area, uint32_t& count) const {
    if (spans == nullptr || area < kLeastArea || count >= capacity) return 0;
    const uint32_t wanted = divide_up(area, kSpanTiles);
    const uint32_t start = atomicAdd(&count, wanted);
    const bool fits = start + wanted <= capacity;
#pragma unroll 1
    for (uint32_t i = 0; i < wanted && start + i < capacity; ++i)
      spans[start + i] = {splat, fits ? i * kSpanTiles : area};
    return fits ? kCut : 0;
  }
};

// Indexed by splat. Only the box is written for one that is not visible.
struct Projected {
  TileBox* boxes;
  uint32_t* depths;  // The bits of a positive float, which sort as it does.
  uint4* wide;       // Two for each splat, or one if packed.
  uint32_t* narrow;  // One for each splat, or two if packed.
  bool packed;       // The option `dtype`.
  bool halved;       // Whether they are HalvedSprites, of which `load` gives only the ellipse.
  LargeBoxes large;

  // A sprite as it is stored. Loading and decoding are apart so that a load can run ahead.
  struct Raw {
    uint4 first, second;
    uint32_t third;
  };

  __device__ void store(size_t splat, const Sprite& sprite) const {
    const auto& [e, colour] = sprite;
    const auto bits = [](float value) { return __float_as_uint(value); };
    if (packed) {
      wide[splat] = {bits(e.centre.x), bits(e.centre.y), pack_halves(e.a, e.b),
                     pack_halves(e.c, e.log2_opacity)};
      reinterpret_cast<uint2*>(narrow)[splat] = {pack_halves(colour.x, colour.y),
                                                 pack_halves(colour.z, 0)};
      return;
    }
    wide[2 * splat] = {bits(e.centre.x), bits(e.centre.y), bits(e.a), bits(e.b)};
    if (halved) {
      const Vec3f held{fminf(colour.x, kLargestHalf), fminf(colour.y, kLargestHalf),
                       fminf(colour.z, kLargestHalf)};
      wide[2 * splat + 1] = {bits(e.c), bits(e.log2_opacity), pack_halves(held.x, held.y),
                             pack_halves(held.z, 1)};
      return;
    }
    wide[2 * splat + 1] = {bits(e.c), bits(e.log2_opacity), bits(colour.x), bits(colour.y)};
    narrow[splat] = bits(colour.z);
  }

  [[nodiscard]] __device__ HalvedSprite load_halved(size_t splat) const {
    return {wide[2 * splat], wide[2 * splat + 1]};
  }

  [[nodiscard]] __device__ Raw load(size_t splat) const {
    if (!packed) return {wide[2 * splat], wide[2 * splat + 1], narrow[splat]};
    const uint2 colour = reinterpret_cast<const uint2*>(narrow)[splat];
    return {wide[splat], {colour.x, colour.y, 0, 0}, 0};
  }

  [[nodiscard]] __device__ Sprite decode(const Raw& raw) const {
    const auto value = [](uint32_t bits) { return __uint_as_float(bits); };
    const float2 centre{value(raw.first.x), value(raw.first.y)};
    if (!packed) {
      return {{centre, value(raw.first.z), value(raw.first.w), value(raw.second.x),
               value(raw.second.y)},
              {value(raw.second.z), value(raw.second.w), value(raw.third)}};
    }
    const float2 ab = unpack_halves(raw.first.z);
    const float2 rest = unpack_halves(raw.first.w);
    const float2 red_green = unpack_halves(raw.second.x);
    return {{centre, ab.x, ab.y, rest.x, rest.y},
            {red_green.x, red_green.y, unpack_halves(raw.second.y).x}};
  }

  [[nodiscard]] __device__ Ellipse ellipse(uint32_t splat) const {
    return decode(load(splat)).ellipse;
  }
};

}  // namespace splat::cuda

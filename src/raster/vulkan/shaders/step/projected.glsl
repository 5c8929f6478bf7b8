// Splats on the screen: written by projection, read by binning and blending.
#ifndef STEP_PROJECTED
#define STEP_PROJECTED

#include "common/frame.glsl"
#include "math/standard.h"

// Only the box is written for a splat that is not visible, as zeros.
BUFFER(kBoxSlot) Boxes { uvec2 boxes[]; };
BUFFER(kDepthSlot) Depths { uint depths[]; };   // The bits of a positive float sort as it does.
BUFFER(kWideSlot) Wide { uvec4 wide[]; };       // Two for each splat, or one if packed.
BUFFER(kNarrowSlot) Narrow { uint narrow[]; };  // One for each splat, or two if packed.

// A box of tiles is its corner and its size, each in two halves of a word.
uint join(uvec2 halves) { return halves.x | halves.y << 16; }
uvec2 halves_of(uint word) { return uvec2(word & 0xffff, word >> 16); }
bool is_visible(uint splat) { return boxes[splat].y != 0; }

// A tile is blended as four patches, in rows. A listing, one item of a tile's list, is a splat's
// index followed by a bit for each patch that it touches.
const uint kPatchSize = 8;

uint splat_of(uint listing) { return listing >> kPatchesPerTile; }
uvec2 patch_corner(uvec2 tile, uint which) {
  return tile * kTileSize + uvec2(which % 2, which / 2) * kPatchSize;
}

// At offset (x, y) from the centre, log2(alpha) = log2_opacity - (a·x² + b·x·y + c·y²).
struct Ellipse {
  vec2 centre;
  float a, b, c, log2_opacity;
};

float log2_alpha(Ellipse e, float x, float y) {
  return fma(-x, fma(e.a, x, e.b * y), fma(-y, e.c * y, e.log2_opacity));
}

// Whether alpha reaches kMinAlpha within the pixel centres of a square. The peak lies on one of the
// two lines through the square's point nearest the centre.
bool touches(Ellipse e, uvec2 corner, uint size) {
  const float kRoundingMargin = 1e-3;
  vec2 low = vec2(corner) + 0.5 - e.centre;
  vec2 high = low + float(size - 1);
  vec2 near = clamp(vec2(0), low, high);
  vec2 best = clamp(-0.5 * e.b * near.yx / max(vec2(e.a, e.c), 1e-30), low, high);
  return max(log2_alpha(e, near.x, best.y), log2_alpha(e, best.x, near.y)) >=
         kLog2MinAlpha - kRoundingMargin;
}

struct Sprite {
  Ellipse ellipse;
  vec3 colour;
};

void store_sprite(uint splat, Sprite sprite) {
  Ellipse e = sprite.ellipse;
  if (kPacked) {
    wide[splat] = uvec4(floatBitsToUint(e.centre), packHalf2x16(vec2(e.a, e.b)),
                        packHalf2x16(vec2(e.c, e.log2_opacity)));
    narrow[2 * splat] = packHalf2x16(sprite.colour.rg);
    narrow[2 * splat + 1] = packHalf2x16(vec2(sprite.colour.b, 0));
  } else {
    wide[2 * splat] = floatBitsToUint(vec4(e.centre, e.a, e.b));
    wide[2 * splat + 1] = floatBitsToUint(vec4(e.c, e.log2_opacity, sprite.colour.rg));
    narrow[splat] = floatBitsToUint(sprite.colour.b);
  }
}

// Loading and decoding are apart so that a load can run ahead.
struct RawSprite {
  uvec4 first, second;
  uint third;
};

// Each layer has sprites of its own, after those of the one before.
RawSprite load_sprite(uint splat) {
  splat += kLayer * frame.splats;
  if (kPacked)
    return RawSprite(wide[splat], uvec4(narrow[2 * splat], narrow[2 * splat + 1], 0, 0), 0);
  return RawSprite(wide[2 * splat], wide[2 * splat + 1], narrow[splat]);
}

Sprite decode(RawSprite raw) {
  vec4 first = uintBitsToFloat(raw.first);
  vec4 second = uintBitsToFloat(raw.second);
  float blue = uintBitsToFloat(raw.third);
  if (kPacked) {
    first.zw = unpackHalf2x16(raw.first.z);
    second = vec4(unpackHalf2x16(raw.first.w), unpackHalf2x16(raw.second.x));
    blue = unpackHalf2x16(raw.second.y).x;
  }
  return Sprite(Ellipse(first.xy, first.z, first.w, second.x, second.y), vec3(second.zw, blue));
}

#endif

// A splat as one patch sees it.
#include "step/projected.glsl"

const float kPatchMiddle = 3.5;

vec2 middle_of(uvec2 corner) { return vec2(corner) + (kPatchMiddle + 0.5); }

// log2(alpha) is a quadratic in the pixel's offset.
struct Entry {
  vec4 linear;  // The constant and the factors of x and y, then a.
  vec4 square;  // b and c, then red and green.
  vec4 rest;    // Blue, then the centre from the middle.
};

// Fills out a batch.
const Entry kInvisible = Entry(vec4(2 * kLog2MinAlpha, 0, 0, 0), vec4(0), vec4(0));

vec3 colour_of(Entry entry) { return vec3(entry.square.zw, entry.rest.x); }
vec2 centre_of(Entry entry) { return entry.rest.yz; }

Entry entry_of(RawSprite raw, vec2 middle) {
  Sprite sprite = decode(raw);
  Ellipse e = sprite.ellipse;
  vec2 at = e.centre - middle;
  return Entry(vec4(log2_alpha(e, at.x, at.y), fma(2 * e.a, at.x, e.b * at.y),
                    fma(2 * e.c, at.y, e.b * at.x), e.a),
               vec4(e.b, e.c, sprite.colour.rg), vec4(sprite.colour.b, at, 0));
}

// At `offset` from the patch's middle, and at the pixel to its right.
vec2 log2_alphas(Entry entry, vec2 offset) {
  float row = fma(fma(-entry.square.y, offset.y, entry.linear.z), offset.y, entry.linear.x);
  float slope = fma(-entry.square.x, offset.y, entry.linear.y);
  vec2 x = offset.x + vec2(0, 1);
  return fma(fma(vec2(-entry.linear.w), x, vec2(slope)), x, vec2(row));
}

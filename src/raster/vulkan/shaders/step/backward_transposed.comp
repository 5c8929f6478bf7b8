// The terms of eight entries go through shared memory. Then each thread takes one entry and two
// rows of pixels, and sums them in registers.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

const uint kMaxParts = 4;
#include "step/blend_backward.glsl"

// Rows have an odd length, so that threads on neighbouring rows use different banks.
shared vec4 terms[kInFlight][kBatch + 1];
shared vec4 pixels[2 * kBatch];

void begin_patch() {
  pixels[2 * lane()] = own_pixels[0];
  pixels[2 * lane() + 1] = own_pixels[1];
}

void add_terms(uint j, Entry entry, vec2 g, vec2 weight) { terms[j][lane()] = vec4(g, weight); }

uint end_group(uint first) {
  uint j = lane() % kInFlight;
  uint part = lane() / kInFlight;
  vec3 by_one = vec3(0);  // Sums of g times 1, x and x².
  vec2 by_y = vec2(0);    // Of g·y times 1 and x.
  float by_yy = 0;
  vec4 weighted = vec4(0);
  vec2 plain = vec2(0);  // Of the weight and of |g|.
  UNROLL for (uint i = 0; i < 2; ++i) {
    uint row = 2 * part + i;
    vec3 along = vec3(0);
    UNROLL for (uint column = 0; column < kPatchSize; column += 2) {
      vec4 two = terms[j][(row * kPatchSize + column) / 2];
      UNROLL for (uint k = 0; k < 2; ++k) {
        float x = float(column + k) - kPatchMiddle;
        along += two[k] * vec3(1, x, x * x);
        weighted += two[2 + k] * pixels[row * kPatchSize + column + k];
        plain += vec2(two[2 + k], abs(two[k]));
      }
    }
    float y = float(row) - kPatchMiddle;
    by_one += along;
    by_y += y * along.xy;
    by_yy += y * y * along.x;
  }
  store_part(part, j, entries[first + j],
             float[](by_one.x, by_one.y, by_y.x, by_one.z, by_y.y, by_yy, weighted.r, weighted.g,
                     weighted.b, plain.x, weighted.w, plain.y));
  return kMaxParts;
}

// From pixels to a splat's sums. A shader that includes this is compiled twice: with FLOAT_ATOMICS,
// and for sums in fixed point.
#include "common/fixed_point.glsl"
#include "step/canvas.glsl"
#include "step/sums.glsl"

// The gradient of a pixel's colour, then its error if the step observes.
vec4 gradient_and_error(uint place) {
  vec4 values = vec4(load_rgb(kGradientPlane, place), 0);
  if (frame.observe != 0 && kLayer == kColourLayer) {
    values.w = dot(abs(load_rgb(kColourPlane, place) - target_at(place)), vec3(1.0 / 3));
  }
  return values;
}

// For some pixels' sums in the order of BlendSums. The moments move to the splat's centre, which is
// `at` from their origin, and a colour that was clamped loses its gradient.
void move_to_splat(inout float v[kSumCount], vec2 at, vec3 colour) {
  float gx = v[1] - at.x * v[0];
  float gy = v[2] - at.y * v[0];
  v[3] -= at.x * (v[1] + gx);
  v[4] -= at.y * v[1] + at.x * gy;
  v[5] -= at.y * (v[2] + gy);
  v[1] = gx;
  v[2] = gy;
  if (colour.r == 0) v[6] = 0;
  if (colour.g == 0) v[7] = 0;
  if (colour.b == 0) v[8] = 0;
}

#ifdef FLOAT_ATOMICS
BUFFER(kSumSlot) Sums { float sums[]; };

void add_to_sum(uint splat, uint index, float value) {
  atomicAdd(sums[splat * kSumCount + index], value);
}
#else
BUFFER(kSumSlot) Sums { int sums[]; };

void add_to_sum(uint splat, uint index, float value) {
  uint word = 2 * splat * kSumCount + index;
  ADD_FIXED(sums[word], sums[word + kSumCount], value * sum_unit(index));
}
#endif

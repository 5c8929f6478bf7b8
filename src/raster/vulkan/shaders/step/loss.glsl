// What the loss kernels share.
#include "common/frame.glsl"
#include "common/totals.glsl"
#include "math/ssim.h"
#include "step/canvas.glsl"

layout(local_size_x = kThreads) in;

vec3 loss_share = vec3(0);  // The thread's L1, L2 and 1 - SSIM.

float window_weight(int tap) { return frame.window[tap / 4][tap % 4]; }

// The kernels blur SsimMeans and SsimTerms as vectors. Of the terms, the value comes last.
vec4 ssim_inputs(vec2 values) { return vec4(values, dot(values, values), values.x * values.y); }
vec4 ssim_terms(vec4 means) {
  SsimTerms terms = ssim_terms(SsimMeans(means.x, means.y, means.z, means.w));
  return vec4(terms.by_x, terms.by_squares, terms.by_xy, terms.value);
}

// One channel of the render and of the photo.
vec2 values_inside(uint place, uint channel) {
  return vec2(CANVAS(kColourPlane + channel, place), target_at(place, channel));
}

// Zeros outside the image. It has no branch, so that the loads for many pixels can overlap.
vec2 values_at(ivec2 pixel, uint channel) {
  vec2 values = values_inside(contains(pixel) ? place_of(pixel) : 0, channel);
  return mix(vec2(0), values, bvec2(contains(pixel)));
}

// Adds one value's L1 and L2 terms, and writes its gradient. `blurred` is SSIM's derivatives under
// the window.
void write_gradient(ivec2 pixel, uint channel, vec2 values, vec3 blurred) {
  float error = values.x - values.y;
  loss_share.xy += vec2(abs(error), error * error);
  float gradient = 2 * frame.l2 * error + frame.l1 * sign(error) -
                   frame.ssim * ssim_backward(blurred, values.x, values.y);
  if (contains(pixel)) CANVAS(kGradientPlane + channel, place_of(pixel)) = gradient;
}

// For kernels with a thread per pixel. It may lie below the image.
ivec2 own_pixel() {
  int place = int(workgroup() * kThreads + lane());
  return ivec2(place % frame.width, place / frame.width);
}

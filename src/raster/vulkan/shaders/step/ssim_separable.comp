// Four passes through memory, a thread per pixel: the means across and down, then SSIM's
// derivatives across and down.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "step/loss.glsl"

// Passes 0 and 2 write a channel's first four planes, and pass 1 its other three.
uint plane_of(uint channel, uint pass) {
  return kLayerCount * kLayerPlanes + 7 * channel + 4 * (pass % 2);
}

vec4 input_at(ivec2 pixel, uint channel) {
  if (kPass == 0) return ssim_inputs(values_at(pixel, channel));
  if (!contains(pixel)) return vec4(0);
  uint plane = plane_of(channel, kPass + 1);
  return vec4(load_rgb(plane, place_of(pixel)),
              kPass == 1 ? CANVAS(plane + 3, place_of(pixel)) : 0);
}

void blur(ivec2 pixel, uint channel) {
  int down = int(kPass % 2);
  vec4 sums = vec4(0);
  for (int tap = 0; tap < kTaps; ++tap) {
    sums +=
        window_weight(tap) * input_at(pixel + (tap - kTaps / 2) * ivec2(1 - down, down), channel);
  }
  if (kPass == 1) {
    sums = ssim_terms(sums);
    loss_share.z += 1 - sums.w;
  }
  if (kPass == 3) {
    write_gradient(pixel, channel, values_at(pixel, channel), sums.xyz);
  } else {
    store_rgb(plane_of(channel, kPass), place_of(pixel), sums.xyz);
    if (kPass == 0) CANVAS(plane_of(channel, 0) + 3, place_of(pixel)) = sums.w;
  }
}

void main() {
  if (contains(own_pixel())) {
    for (uint channel = 0; channel < 3; ++channel) blur(own_pixel(), channel);
  }
  if (kPass % 2 == 1) add_to_totals(kLossTotals, loss_share);
}

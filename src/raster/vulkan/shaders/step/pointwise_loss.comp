// A loss with no SSIM term.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "step/loss.glsl"

void main() {
  for (uint channel = 0; channel < 3; ++channel) {
    write_gradient(own_pixel(), channel, values_at(own_pixel(), channel), vec3(0));
  }
  add_to_totals(kLossTotals, loss_share);
}

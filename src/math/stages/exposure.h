// A photo's exposure and white balance: a gain for each channel.
#ifndef SPLAT_MATH_STAGES_EXPOSURE_H
#define SPLAT_MATH_STAGES_EXPOSURE_H

#include "math/pixel.h"

#include "math/shared.h"

// 1 for a highlight that is clipped in both pictures. It takes the photo's value.
FORMULA real3 clipped(real3 seen, IN(Pixel) at) {
  return at.saturated * vec3(real(seen.x >= 1), real(seen.y >= 1), real(seen.z >= 1));
}

FORMULA real3 exposure(real3 colour, IN(Pixel) at, real3 gain) {
  const real3 seen = gain * (colour - at.backdrop) + at.backdrop;
  const real3 over = clipped(seen, at);
  return seen - over * seen + over;
}

FORMULA real3 exposure_backward(real3 colour, IN(Pixel) at, real3 gain, real3 grad,
                                INOUT(real3) grad_gain) {
  const real3 passed = grad - clipped(exposure(colour, at, gain), at) * grad;
  grad_gain += passed * (colour - at.backdrop);
  return gain * passed;
}

#include "math/shared_end.h"
#endif

// A lens's falloff towards the corners: 1 + k1·r² + k2·r⁴ + k3·r⁶, with r as in Pixel::offset.
#ifndef SPLAT_MATH_STAGES_VIGNETTE_H
#define SPLAT_MATH_STAGES_VIGNETTE_H

#include "math/pixel.h"

#include "math/shared.h"

FORMULA real3 radial_powers(IN(Pixel) at) {
  const real r2 = at.offset.x * at.offset.x + at.offset.y * at.offset.y;
  return vec3(r2, r2 * r2, r2 * r2 * r2);
}

FORMULA real3 vignette(real3 colour, IN(Pixel) at, real3 k) {
  return colour + dot(k, radial_powers(at)) * (colour - at.backdrop);
}

FORMULA real3 vignette_backward(real3 colour, IN(Pixel) at, real3 k, real3 grad,
                                INOUT(real3) grad_k) {
  grad_k += dot(grad, colour - at.backdrop) * radial_powers(at);
  return (1 + dot(k, radial_powers(at))) * grad;
}

#include "math/shared_end.h"
#endif

// One splat at one pixel, and the sums that carry its gradient back.
#ifndef SPLAT_MATH_BLEND_H
#define SPLAT_MATH_BLEND_H

#include "math/projection.h"

#include "math/shared.h"

// Not yet capped or cut. `offset` is the pixel's centre minus the footprint's.
FORMULA real fragment_alpha(IN(Conic) conic, real opacity, real2 offset) {
  return opacity *
         exp(real(-0.5) * (conic.xx * offset.x * offset.x + conic.yy * offset.y * offset.y) -
             conic.xy * offset.x * offset.y);
}

// What the pixels of one view tell one splat. With G = dLoss/d(ln alpha) at a pixel and (x, y) its
// offset from the centre, the footprint's whole gradient follows from the six moments of G.
GENERIC struct BlendSums {
  real g, gx, gy, gxx, gxy, gyy;
  real3 grad_colour;
  real weight;      // Σ alpha · transmittance: the pixels' worth that the splat paints.
  real error;       // The same sum, times each pixel's mean absolute error.
  real absolute_g;  // Σ |G|.
};

FORMULA REAL(FootprintGradient) fragment_alpha_backward(IN(Conic) conic, IN(BlendSums) sums) {
  REAL(FootprintGradient) grad = {
      {conic.xx * sums.gx + conic.xy * sums.gy, conic.xy * sums.gx + conic.yy * sums.gy},
      {real(-0.5) * sums.gxx, -sums.gxy, real(-0.5) * sums.gyy},
      sums.g};
  return grad;
}

#include "math/shared_end.h"
#endif

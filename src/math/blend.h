// One splat at one pixel, and the sums that carry its gradient back.
#pragma once

#include "math/projection.h"

namespace splat {

// Not yet capped or cut. `offset` is the pixel's centre minus the footprint's.
template <class T>
SPLAT_HOST_DEVICE T fragment_alpha(const Conic<T>& conic, T opacity, Vec2<T> offset) {
  return opacity *
         std::exp(T(-0.5) * (conic.xx * offset.x * offset.x + conic.yy * offset.y * offset.y) -
                  conic.xy * offset.x * offset.y);
}

// What the pixels of one view tell one splat. With G = dLoss/d(ln alpha) at a pixel and (x, y) its
// offset from the centre, the footprint's whole gradient follows from the six moments of G.
template <class T>
struct BlendSums {
  T g, gx, gy, gxx, gxy, gyy;
  Vec3<T> grad_colour;
  T weight;      // Σ alpha · transmittance: the pixels' worth that the splat paints.
  T error;       // The same sum, times each pixel's mean absolute error.
  T absolute_g;  // Σ |G|.
};

template <class T>
SPLAT_HOST_DEVICE FootprintGradient<T> fragment_alpha_backward(const Conic<T>& conic,
                                                               const BlendSums<T>& sums) {
  return {{conic.xx * sums.gx + conic.xy * sums.gy, conic.xy * sums.gx + conic.yy * sums.gy},
          {T(-0.5) * sums.gxx, -sums.gxy, T(-0.5) * sums.gyy},
          sums.g};
}

}  // namespace splat

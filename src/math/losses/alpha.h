// The absolute difference between the render's alpha and the photo's.
#ifndef SPLAT_MATH_LOSSES_ALPHA_H
#define SPLAT_MATH_LOSSES_ALPHA_H

#include "math/pixel.h"

#include "math/shared.h"

FORMULA real alpha_loss(IN(Neighbourhood) render, IN(Pixel) at, real weight,
                        INOUT(REAL(Rendered)) grad) {
  const real error = render.here.alpha - at.alpha;
  grad.alpha += weight * (real(error > 0) - real(error < 0));
  return weight * abs(error);
}

#include "math/shared_end.h"
#endif

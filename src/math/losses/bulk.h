// The mean bulk of a pixel's splats; see bulk_of in math/layers.h.
#ifndef SPLAT_MATH_LOSSES_BULK_H
#define SPLAT_MATH_LOSSES_BULK_H

#include "math/pixel.h"

#include "math/shared.h"

FORMULA real bulk_loss(IN(Neighbourhood) render, IN(Pixel) at, real weight,
                       INOUT(REAL(Rendered)) grad) {
  const REAL(Rendered) own = render.here;
  if (!is_covered(own) || at.ignored) return real(0);
  grad.bulk += weight / own.cover;
  grad.cover -= weight * own.bulk / (own.cover * own.cover);
  return weight * own.bulk / own.cover;
}

#include "math/shared_end.h"
#endif

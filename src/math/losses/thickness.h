// The mean thickness of a pixel's splats, for their width. A flat one has a normal that means
// something.
#ifndef SPLAT_MATH_LOSSES_THICKNESS_H
#define SPLAT_MATH_LOSSES_THICKNESS_H

#include "math/pixel.h"

#include "math/shared.h"

FORMULA real thickness_loss(IN(Neighbourhood) render, IN(Pixel) at, real weight,
                            INOUT(REAL(Rendered)) grad) {
  const REAL(Rendered) own = render.here;
  if (!is_covered(own) || at.ignored) return real(0);
  grad.thickness += weight / own.cover;
  grad.cover -= weight * own.thickness / (own.cover * own.cover);
  return weight * own.thickness / own.cover;
}

#include "math/shared_end.h"
#endif

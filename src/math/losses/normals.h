// Normal consistency: a pixel's splats face one way, and their plane goes on into its neighbours'.
#ifndef SPLAT_MATH_LOSSES_NORMALS_H
#define SPLAT_MATH_LOSSES_NORMALS_H

#include "math/pixel.h"

#include "math/shared.h"

// Where two pixels meet, on `ray`, one's plane lies above the other's by `rise` pixel widths. That
// is the tangent of the angle between their normal and their depths', and the cost is 1 less its
// cosine. Each pixel has half of the cost, and all of its own gradient.
FORMULA real step_between(IN(Rendered) own, IN(Rendered) other, real3 ray, real spacing,
                          real weight, INOUT(REAL(Rendered)) grad) {
  const real scale = spacing * (own.distance * other.cover + other.distance * own.cover) / 2;
  if (!is_covered(other) || scale <= 0) return real(0);
  const real other_facing = -dot(other.normal, ray);
  const real rise = (own.distance * other_facing + other.distance * dot(own.normal, ray)) / scale;
  const real cosine = 1 / sqrt(1 + rise * rise);
  const real slope = weight * rise * cosine * cosine * cosine / scale;
  grad.distance += slope * (other_facing - rise * spacing * other.cover / 2);
  grad.normal += (slope * other.distance) * ray;
  grad.cover -= slope * rise * spacing * other.distance / 2;
  return weight * (1 - cosine) / 2;
}

FORMULA real normals_loss(IN(Neighbourhood) render, IN(Pixel) at, real weight,
                          INOUT(REAL(Rendered)) grad) {
  const REAL(Rendered) own = render.here;
  if (!is_covered(own)) return real(0);
  // The mean of normals that differ is short.
  const real size = sqrt(dot(own.normal, own.normal) + real(1e-12));
  grad.normal += (-weight / (size * own.cover)) * own.normal;
  grad.cover += weight * size / (own.cover * own.cover);
  real sum = weight * (1 - size / own.cover);

  const real3 across = vec3(at.spacing.x / 2, 0, 0);
  const real3 down = vec3(0, at.spacing.y / 2, 0);
  sum += step_between(own, render.left, at.ray - across, at.spacing.x, weight, grad);
  sum += step_between(own, render.right, at.ray + across, at.spacing.x, weight, grad);
  sum += step_between(own, render.above, at.ray - down, at.spacing.y, weight, grad);
  return sum + step_between(own, render.below, at.ray + down, at.spacing.y, weight, grad);
}

#include "math/shared_end.h"
#endif

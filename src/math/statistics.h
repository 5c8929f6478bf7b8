// What density policies know about a splat, gathered over the steps since it was last cleared.
#ifndef SPLAT_MATH_STATISTICS_H
#define SPLAT_MATH_STATISTICS_H

#include "math/blend.h"

#include "math/shared.h"

// Screen gradients are in units of half the image's width and height, as in the original method.
struct SplatStatistics {
  float views;              // Steps in which it was visible.
  float painted_views;      // Steps in which it coloured a pixel.
  float gradient;           // Sum of the lengths of its centre's gradient.
  float absolute_gradient;  // Likewise, without letting pixels cancel each other.
  float weight;             // Sum of BlendSums::weight.
  float error;              // Sum of BlendSums::error.
  float peak_weight;        // The largest BlendSums::weight.
  float peak_nearness;      // The largest Step::nearest over its depth, where it coloured a pixel.

#ifdef __cplusplus
  bool operator==(const SplatStatistics&) const = default;
#endif
};

// For a visible splat. The absolute gradient takes Σ|G| times the footprint's RMS slope in place of
// Σ|G · slope|, which keeps every per-pixel sum a matrix product.
FORMULA void observe(INOUT(SplatStatistics) statistics, IN(Footprint) footprint, IN(BlendSums) sums,
                     IN(Pinhole) camera, real nearest) {
  const real2 unit = {real(0.5) * real(camera.width), real(0.5) * real(camera.height)};
  const real2 grad = fragment_alpha_backward(footprint.conic, sums).centre;
  const real2 scaled = {grad.x * unit.x, grad.y * unit.y};
  const real slope =
      sqrt(footprint.conic.xx * unit.x * unit.x + footprint.conic.yy * unit.y * unit.y);
  const real nearness = sums.weight > 0 ? nearest / footprint.depth : 0;
  statistics.views += 1;
  statistics.painted_views += sums.weight > 0 ? 1.0F : 0.0F;
  statistics.gradient += CAST(float, sqrt(scaled.x * scaled.x + scaled.y * scaled.y));
  statistics.absolute_gradient += CAST(float, (sums.absolute_g * slope));
  statistics.weight += CAST(float, sums.weight);
  statistics.error += CAST(float, sums.error);
  statistics.peak_weight = greater(statistics.peak_weight, CAST(float, sums.weight));
  statistics.peak_nearness = greater(statistics.peak_nearness, CAST(float, nearness));
}

#include "math/shared_end.h"
#endif

// What density policies know about a splat, gathered over the steps since it was last cleared.
#pragma once

#include <cstdint>

#include "math/blend.h"

namespace splat {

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

  bool operator==(const SplatStatistics&) const = default;
};

// For a visible splat. The absolute gradient takes Σ|G| times the footprint's RMS slope in place of
// Σ|G · slope|, which keeps every per-pixel sum a matrix product.
template <class T>
SPLAT_HOST_DEVICE void observe(SplatStatistics& statistics, const Footprint<T>& footprint,
                               const BlendSums<T>& sums, const Pinhole<T>& camera, T nearest) {
  const Vec2<T> half{T(0.5) * T(camera.width), T(0.5) * T(camera.height)};
  const Vec2<T> grad = fragment_alpha_backward(footprint.conic, sums).centre;
  const Vec2<T> scaled{grad.x * half.x, grad.y * half.y};
  const T slope =
      std::sqrt(footprint.conic.xx * half.x * half.x + footprint.conic.yy * half.y * half.y);
  const T nearness = sums.weight > 0 ? nearest / footprint.depth : 0;
  statistics.views += 1;
  statistics.painted_views += sums.weight > 0 ? 1.0F : 0.0F;
  statistics.gradient += static_cast<float>(std::sqrt(scaled.x * scaled.x + scaled.y * scaled.y));
  statistics.absolute_gradient += static_cast<float>(sums.absolute_g * slope);
  statistics.weight += static_cast<float>(sums.weight);
  statistics.error += static_cast<float>(sums.error);
  statistics.peak_weight = greater(statistics.peak_weight, static_cast<float>(sums.weight));
  statistics.peak_nearness = greater(statistics.peak_nearness, static_cast<float>(nearness));
}

}  // namespace splat

// The pixels of one tile that one splat colours. Forward and backward share this walk, so they
// agree on every fragment to the bit.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "engine/host/tiles.h"

namespace splat::cpu {

struct ExactExp {
  static float of(float x) { return std::exp(x); }
};

// Within 1e-5 of exp(x) in relative terms, for x from -80 to 80.
struct FastExp {
  static float of(float x) {
    constexpr float kRounder = 0x1.8p23F;  // Adding it leaves a whole number in the low bits.
    const float power = x * std::numbers::log2e_v<float>;
    const float shifted = power + kRounder;
    const float r = power - (shifted - kRounder);
    const float r2 = r * r;
    // A minimax polynomial for 2^r on [-1/2, 1/2].
    const float mantissa =
        (0.99999926F + 0.69312181F * r) + r2 * ((0.24024745F + 0.05591786F * r) + r2 * 0.00957010F);
    return std::bit_cast<float>(std::bit_cast<uint32_t>(mantissa) +
                                (std::bit_cast<uint32_t>(shifted) << 23U));
  }
};

// The part of a tile that lies inside the image.
struct TileArea {
  int left, top, width, height;
};

inline constexpr int kTilePixels = kTileSize * kTileSize;

struct Fragment {
  int pixel;  // y · kTileSize + x within the tile.
  Vec2<float> offset;
  float alpha;  // At least kMinAlpha, and not yet capped.
};

namespace detail {

struct Run {
  int begin, end;
};

// The whole numbers from `low` to `high` that are also in [0, count).
inline Run whole_numbers(double low, double high, int count) {
  const double size = count;
  return {count - static_cast<int>(size - std::min(size, std::max(0.0, low))),
          static_cast<int>(std::min(size, std::max(0.0, high + 1)))};
}

}  // namespace detail

// Calls `visit` for the fragments at pixels that `wanted` accepts. Each row is cut to the ellipse
// beforehand, in double because its terms cancel for thin splats.
template <class Exp, class Wanted, class Visit>
void for_each_fragment(const Footprint<float>& footprint, const TileArea& area,
                       const Wanted& wanted, const Visit& visit) {
  constexpr double kSlack = 1e-4;  // Leaves the decision at the rim to the test of alpha.
  const Conic<float> conic = footprint.conic;
  const float opacity = footprint.opacity;
  const Vec2<float> centre{footprint.centre.x - (static_cast<float>(area.left) + 0.5F),
                           footprint.centre.y - (static_cast<float>(area.top) + 0.5F)};
  const double inverse_xx = 1.0 / conic.xx;
  const double shear = conic.xy * inverse_xx;
  const double widest = 2 * (exponent_limit(footprint) + kSlack) * inverse_xx;
  const double narrowing = conic.yy * inverse_xx - shear * shear;

  const detail::Run rows = detail::whole_numbers(centre.y - footprint.reach.y,
                                                 centre.y + footprint.reach.y, area.height);
  for (int y = rows.begin; y < rows.end; ++y) {
    const float dy = static_cast<float>(y) - centre.y;
    const double half_squared = widest - narrowing * dy * dy;
    if (half_squared < 0) continue;
    const double half = std::sqrt(half_squared);
    const double middle = centre.x - shear * dy;
    const detail::Run columns = detail::whole_numbers(middle - half, middle + half, area.width);
    // The exponent with its square completed: peak - conic.xx · (x - middle)² / 2.
    const auto peak = static_cast<float>(-0.5 * conic.xx * narrowing * dy * dy);
    const auto ridge = static_cast<float>(middle);
    for (int x = columns.begin; x < columns.end; ++x) {
      const int pixel = y * kTileSize + x;
      if (!wanted(pixel)) continue;
      const float aside = static_cast<float>(x) - ridge;
      const float alpha = opacity * Exp::of(peak - 0.5F * conic.xx * aside * aside);
      if (alpha >= static_cast<float>(kMinAlpha)) {
        visit(Fragment{pixel, {static_cast<float>(x) - centre.x, dy}, alpha});
      }
    }
  }
}

}  // namespace splat::cpu

// Which tiles a footprint reaches.
#pragma once

#include <algorithm>
#include <cmath>

#include "math/projection.h"

namespace splat {

// The alpha of the footprint at its strongest point in the rectangle spanned by the tile's pixel
// centres is opacity · exp(-least_exponent). Double, because the terms cancel for thin splats.
template <class T>
double least_exponent(const Footprint<T>& footprint, int tile_x, int tile_y) {
  const double xx = footprint.conic.xx;
  const double xy = footprint.conic.xy;
  const double yy = footprint.conic.yy;
  const double left = tile_x * kTileSize + 0.5 - footprint.centre.x;
  const double top = tile_y * kTileSize + 0.5 - footprint.centre.y;
  const auto across = [&](double x) { return std::clamp(x, left, left + kTileSize - 1); };
  const auto down = [&](double y) { return std::clamp(y, top, top + kTileSize - 1); };
  const auto exponent = [&](double x, double y) {
    return 0.5 * (xx * x * x + yy * y * y) + xy * x * y;
  };
  // The minimum lies on the column or on the row that is nearest to the centre.
  const double column = across(0);
  const double row = down(0);
  return std::min(exponent(column, down(-xy * column / yy)), exponent(across(-xy * row / xx), row));
}

// The exponent beyond which alpha is below kMinAlpha.
template <class T>
T exponent_limit(const Footprint<T>& footprint) {
  return std::log(footprint.opacity * T(1 / kMinAlpha));
}

}  // namespace splat

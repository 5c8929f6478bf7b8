// The thresholds of the standard render, which other viewers share.
#ifndef SPLAT_MATH_STANDARD_H
#define SPLAT_MATH_STANDARD_H

#include "math/shared.h"

inline constexpr double kScreenBlur = 0.3;         // Added to the projected covariance, in px².
inline constexpr double kMinAlpha = 1.0 / 255;     // A fainter fragment is skipped.
inline constexpr double kMaxAlpha = 0.99;          // A capped fragment passes no alpha gradient.
inline constexpr double kMinTransmittance = 1e-4;  // A pixel stops before reaching this.
// A splat is left out if its depth is under both kNearPlane and this share of its largest scale.
// The second has no unit, so a small scene is drawn as a large one is.
inline constexpr double kNearPlane = 0.01;
inline constexpr double kNearShare = 0.25;
// The projection is linearised at most this far outside the image, as a share of its size.
inline constexpr double kFrustumMargin = 0.15;
inline constexpr int kTileSize = 16;

// Training in segments takes a pixel as finished once it lets through no more than this, which is
// one level of 255. What lies behind it gets no gradient from it.
inline constexpr float kFinishedTransmittance = 4e-3F;
// Where no more than the first is let through, a weight under the second does not count as paint. A
// splat gets no gradient from 4x4 pixels that it does not paint.
inline constexpr float kDimTransmittance = 0.04F;
inline constexpr float kLeastDimPaint = 1e-3F;

// For kernels that keep alpha as a power of two.
inline constexpr float kLog2e = 1.44269504F;
inline constexpr float kLog2MinAlpha = -7.99435344F;

#include "math/shared_end.h"
#endif

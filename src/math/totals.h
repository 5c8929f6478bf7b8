// What a GPU's step adds up over its pixels or splats, and where: three numbers at each place.
#ifndef SPLAT_MATH_TOTALS_H
#define SPLAT_MATH_TOTALS_H

#include "math/stages/chain.h"

#include "math/shared.h"

// Kernels work with the loss summed over pixels and channels, not with its mean.
inline constexpr int kLossTotals = 0;  // L1, L2 and 1 - SSIM.
inline constexpr int kTermTotals = 3;  // The other terms, in the first of the three.
// The members of Feedback.
inline constexpr int kPhotoTotals = 6;
inline constexpr int kRenderTotals = 9;
inline constexpr int kTurnTotals = 12;
inline constexpr int kShiftTotals = 15;
inline constexpr int kStageTotals = 18;
inline constexpr int kTotalCount = kStageTotals + 3 * kImageStageCount;

#include "math/shared_end.h"
#endif

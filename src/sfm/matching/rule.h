// When a nearest neighbour counts as a match. It is decided in integers, so every device agrees.
#pragma once

#include "math/vec.h"
#include "sfm/types.h"

namespace splat::sfm {

inline constexpr int kPerfectDot = kDescriptorNorm * kDescriptorNorm;
inline constexpr int kLeastDot = static_cast<int>(0.7648 * kPerfectDot);  // cos(0.7)

// Takes the two largest dot products of a descriptor. Their shortfalls are halves of squared
// distances, so Lowe's ratio of 0.8 becomes 16/25. A tie never passes.
SPLAT_HOST_DEVICE constexpr bool stands_out(int best, int second) {
  return best >= kLeastDot && 25 * greater(kPerfectDot - best, 0) < 16 * (kPerfectDot - second);
}

}  // namespace splat::sfm

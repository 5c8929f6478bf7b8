// How far a step trusts each part of its photo. What passed by is in one photo alone, so there the
// render is off to one side over a whole patch, whereas missing detail averages out.
//
// The picture is cut into square cells. The error is averaged around each of their corners, and a
// cell's gradient is scaled by the trust of its worst corner.
#ifndef SPLAT_MATH_TRUST_H
#define SPLAT_MATH_TRUST_H

#include "math/shared.h"

inline constexpr int kTrustCells = 48;  // Along the longer side, at most.
inline constexpr int kCornerSamples = 32;

SPLAT_HOST_DEVICE int trust_cell_side(int width, int height) {
  return greater((greater(width, height) + kTrustCells - 1) / kTrustCells, 4);
}

// The samples form a lattice over a cell's area. `size` is the picture's, along the same axis.
SPLAT_HOST_DEVICE int sample_column(int corner, int number, int side, int size) {
  return clamped(corner * side - side / 2 + (2 * number + 1) * side / (2 * kCornerSamples), 0,
                 size - 1);
}
SPLAT_HOST_DEVICE int sample_row(int corner, int number, int side, int size) {
  return sample_column(corner, number * 7 % kCornerSamples, side, size);
}

// From render minus photo, summed over a corner's samples, and the whole photo's mean absolute
// error. It is never 0, so that what every view distrusts is still learnt.
FORMULA real trust_of(real3 error_sum, real usual_error) {
  const real tolerated = greater(3 * usual_error, real(0.1));
  // A sheen or a thin pole changes the brightness, but seldom the hue.
  const real grey = dot(error_sum, vec3(1, 1, 1)) / 3;
  const real3 weighted =
      (real(0.6) * grey) * vec3(1, 1, 1) + real(3) * (error_sum - grey * vec3(1, 1, 1));
  const real error = sqrt(dot(weighted, weighted) / 3) / real(kCornerSamples);
  return clamped(2 - error / tolerated, real(0.1), real(1));
}

#include "math/shared_end.h"
#endif

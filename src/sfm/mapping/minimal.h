// Every solution that the fewest matches allow. Rays have length 1.
#pragma once

#include <vector>

#include "sfm/mapping/algebra.h"

namespace splat::sfm {

// The essential matrices E, of norm √2, with bᵀ E a = 0 for each match (Nistér, 2004).
std::vector<Matrix3d> five_point(const std::array<Vector3d, 5>& a,
                                 const std::array<Vector3d, 5>& b);

// The four poses of camera b in the frame of a, at distance 1, that an essential matrix stands for.
std::array<Pose, 4> poses_of(const Matrix3d& essential);

inline Matrix3d essential_of(const Pose& b_from_a) {
  return b_from_a.rotation * cross_matrix(b_from_a.centre.normalized());
}

// The poses that see each point along its ray (Grunert, 1841).
std::vector<Pose> three_point(const std::array<Vector3d, 3>& rays,
                              const std::array<Vector3d, 3>& points);

}  // namespace splat::sfm

// Building and chaining rotations on the host.
#pragma once

#include <cmath>
#include <numbers>

#include "math/rotation.h"

namespace splat {

// Applies `b` first.
inline Mat3<double> product(const Mat3<double>& a, const Mat3<double>& b) {
  return {a.x * b, a.y * b, a.z * b};
}

// Right-handed, about a unit axis.
inline Mat3<double> turn_about(Vec3d axis, double degrees) {
  const double half = degrees * std::numbers::pi / 360;
  const Vec3d v = std::sin(half) * axis;
  return rotation_matrix(Quat<double>{std::cos(half), v.x, v.y, v.z});
}

}  // namespace splat

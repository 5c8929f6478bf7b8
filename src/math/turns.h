// Building and chaining rotations and similarities on the host.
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

inline Mat3<double> scaling_by(double scale) {
  return {{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}};
}

// A unit vector at right angles to `up`: towards `wish`, unless that is along `up`.
inline Vec3d across(Vec3d up, Vec3d wish) {
  const Vec3d flat = wish - dot(wish, up) * up;
  if (length(flat) > 1e-6 * length(wish)) return normalized(flat);
  return normalized(cross(up, std::fabs(up.x) < 0.9 ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0}));
}

// A turn, an even scaling and then a shift.
struct Similarity {
  Mat3<double> linear = scaling_by(1);
  Vec3d shift{};

  Vec3d operator()(Vec3d point) const { return linear * point + shift; }
  [[nodiscard]] double scale() const { return length(linear.x); }
  [[nodiscard]] Similarity then(const Similarity& next) const {
    return {product(next.linear, linear), next(shift)};
  }
  // Moves a pose, camera from world, so that it sees the moved scene as it saw the first.
  void carry(Mat3<double>& rotation, Vec3d& translation) const {
    const Mat3<double> turn = product(scaling_by(1 / scale()), linear);
    rotation = {turn * rotation.x, turn * rotation.y, turn * rotation.z};
    translation = scale() * translation - rotation * shift;
  }
  bool operator==(const Similarity&) const = default;
};

}  // namespace splat

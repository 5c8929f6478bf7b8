#ifndef SPLAT_MATH_ROTATION_H
#define SPLAT_MATH_ROTATION_H

#include "math/shared.h"

// A rotation, of any length. The zero quaternion stands for no rotation.
GENERIC struct Quat {
  real w, x, y, z;

#ifdef __cplusplus
  template <class U>
  [[nodiscard]] SPLAT_HOST_DEVICE Quat<U> as() const {
    return {static_cast<U>(w), static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }
  friend SPLAT_HOST_DEVICE Quat operator*(real s, Quat q) {
    return {s * q.w, s * q.x, s * q.y, s * q.z};
  }
  bool operator==(const Quat&) const = default;
#endif
};

FORMULA real inverse_length(REAL(Quat) q) {
  const real squared = q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z;
  return squared > real(1e-30) ? 1 / sqrt(squared) : real(0);
}

FORMULA real3x3 rotation_matrix(REAL(Quat) raw) {
  const real scale = inverse_length(raw);
  const real w = scale * raw.w, x = scale * raw.x, y = scale * raw.y, z = scale * raw.z;
  real3x3 rows = {{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
                  {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
                  {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}};
  return rows;
}

FORMULA REAL(Quat) rotation_matrix_backward(REAL(Quat) raw, IN(Mat3) g) {
  const real scale = inverse_length(raw);
  const real w = scale * raw.w, x = scale * raw.x, y = scale * raw.y, z = scale * raw.z;
  const real3 skew = {g.z.y - g.y.z, g.x.z - g.z.x, g.y.x - g.x.y};
  const real xy = g.x.y + g.y.x, xz = g.x.z + g.z.x, yz = g.y.z + g.z.y;
  const REAL(Quat) unit = {x * skew.x + y * skew.y + z * skew.z,
                           w * skew.x + y * xy + z * xz - 2 * x * (g.y.y + g.z.z),
                           w * skew.y + x * xy + z * yz - 2 * y * (g.x.x + g.z.z),
                           w * skew.z + x * xz + y * yz - 2 * z * (g.x.x + g.y.y)};
  const real along = unit.w * w + unit.x * x + unit.y * y + unit.z * z;
  REAL(Quat) grad = {2 * scale * (unit.w - along * w), 2 * scale * (unit.x - along * x),
                     2 * scale * (unit.y - along * y), 2 * scale * (unit.z - along * z)};
  return grad;
}

#include "math/shared_end.h"
#endif

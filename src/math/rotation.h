#pragma once

#include "math/vec.h"

namespace splat {

// A rotation, of any length. The zero quaternion stands for no rotation.
template <class T>
struct Quat {
  T w, x, y, z;

  template <class U>
  [[nodiscard]] SPLAT_HOST_DEVICE Quat<U> as() const {
    return {static_cast<U>(w), static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }
  friend SPLAT_HOST_DEVICE Quat operator*(T s, Quat q) {
    return {s * q.w, s * q.x, s * q.y, s * q.z};
  }
  bool operator==(const Quat&) const = default;
};

template <class T>
SPLAT_HOST_DEVICE T inverse_length(Quat<T> q) {
  const T squared = q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z;
  return squared > T(1e-30) ? 1 / std::sqrt(squared) : T(0);
}

template <class T>
SPLAT_HOST_DEVICE Mat3<T> rotation_matrix(Quat<T> raw) {
  const auto [w, x, y, z] = inverse_length(raw) * raw;
  return {{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
          {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
          {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}};
}

template <class T>
SPLAT_HOST_DEVICE Quat<T> rotation_matrix_backward(Quat<T> raw, const Mat3<T>& g) {
  const T scale = inverse_length(raw);
  const auto [w, x, y, z] = scale * raw;
  const Vec3<T> skew{g.z.y - g.y.z, g.x.z - g.z.x, g.y.x - g.x.y};
  const T xy = g.x.y + g.y.x;
  const T xz = g.x.z + g.z.x;
  const T yz = g.y.z + g.z.y;
  const Quat<T> unit{x * skew.x + y * skew.y + z * skew.z,
                     w * skew.x + y * xy + z * xz - 2 * x * (g.y.y + g.z.z),
                     w * skew.y + x * xy + z * yz - 2 * y * (g.x.x + g.z.z),
                     w * skew.z + x * xz + y * yz - 2 * z * (g.x.x + g.y.y)};
  const T along = unit.w * w + unit.x * x + unit.y * y + unit.z * z;
  return (2 * scale) *
         Quat<T>{unit.w - along * w, unit.x - along * x, unit.y - along * y, unit.z - along * z};
}

}  // namespace splat

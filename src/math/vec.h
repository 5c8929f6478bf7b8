// Small vectors and matrices, generic over the scalar so that tests can use double.
#pragma once

#include <cmath>

#include "math/host_device.h"

namespace splat {

// Formulas call these unqualified, so that a type of lanes can bring its own.
using std::abs, std::cos, std::exp, std::log, std::pow, std::sin, std::sqrt;

// Unlike their std namesakes these take values, so device code can pass them constants.
template <class T>
SPLAT_HOST_DEVICE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
SPLAT_HOST_DEVICE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}
template <class T>
SPLAT_HOST_DEVICE constexpr T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}
template <class T>
SPLAT_HOST_DEVICE constexpr T divide_up(T count, T group) {
  return (count + group - 1) / group;
}
template <class T>
SPLAT_HOST_DEVICE T sigmoid(T x) {
  return 1 / (1 + exp(-x));
}
template <class T>
SPLAT_HOST_DEVICE T logit(T p) {
  return log(p / (1 - p));
}

template <class T>
struct Vec2 {
  T x, y;
};

template <class T>
struct Vec3 {
  T x, y, z;

  template <class U>
  [[nodiscard]] SPLAT_HOST_DEVICE Vec3<U> as() const {
    return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }
  friend SPLAT_HOST_DEVICE Vec3 operator+(Vec3 a, Vec3 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  friend SPLAT_HOST_DEVICE Vec3 operator-(Vec3 a, Vec3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  friend SPLAT_HOST_DEVICE Vec3 operator*(Vec3 a, Vec3 b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
  }
  friend SPLAT_HOST_DEVICE Vec3 operator*(T s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
  friend SPLAT_HOST_DEVICE Vec3& operator+=(Vec3& a, Vec3 b) { return a = a + b; }
  bool operator==(const Vec3&) const = default;
};
using Vec3f = Vec3<float>;
using Vec3d = Vec3<double>;

template <class T>
SPLAT_HOST_DEVICE T dot(Vec3<T> a, Vec3<T> b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class T>
SPLAT_HOST_DEVICE Vec3<T> cross(Vec3<T> a, Vec3<T> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class T>
SPLAT_HOST_DEVICE T length(Vec3<T> a) {
  return sqrt(dot(a, a));
}
template <class T>
SPLAT_HOST_DEVICE Vec3<T> normalized(Vec3<T> a) {
  return (1 / length(a)) * a;
}
template <class T>
SPLAT_HOST_DEVICE Vec3<T> exp_each(Vec3<T> a) {
  return {exp(a.x), exp(a.y), exp(a.z)};
}
template <class T>
SPLAT_HOST_DEVICE T largest(Vec3<T> a) {
  return greater(a.x, greater(a.y, a.z));
}

// Three rows.
template <class T>
struct Mat3 {
  Vec3<T> x, y, z;

  template <class U>
  [[nodiscard]] SPLAT_HOST_DEVICE Mat3<U> as() const {
    return {x.template as<U>(), y.template as<U>(), z.template as<U>()};
  }
  friend SPLAT_HOST_DEVICE Vec3<T> operator*(const Mat3& m, Vec3<T> v) {
    return {dot(m.x, v), dot(m.y, v), dot(m.z, v)};
  }
  // A row vector times the matrix: the transpose applied to `v`.
  friend SPLAT_HOST_DEVICE Vec3<T> operator*(Vec3<T> v, const Mat3& m) {
    return v.x * m.x + v.y * m.y + v.z * m.z;
  }
  bool operator==(const Mat3&) const = default;
};

}  // namespace splat

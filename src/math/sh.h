// Real spherical harmonics in the order and signs of the standard PLY.
// A splat's colour is max(0.5 + Σ basis[k] · coefficient[k], 0), seen from camera to splat.
#pragma once

#include <array>

#include "math/vec.h"

namespace splat {

inline constexpr int kMaxShDegree = 3;
inline constexpr int kMaxShCount = 16;
inline constexpr double kShConstant = 0.28209479177387814;
inline constexpr double kColourOffset = 0.5;

SPLAT_HOST_DEVICE constexpr int sh_count(int degree) { return (degree + 1) * (degree + 1); }

template <class T>
using ShBasis = std::array<T, kMaxShCount>;

namespace detail {
inline constexpr double kSh1 = 0.4886025119029199;
inline constexpr double kSh2a = 1.0925484305920792;
inline constexpr double kSh2b = 0.31539156525252005;
inline constexpr double kSh2c = 0.5462742152960396;
inline constexpr double kSh3a = 0.5900435899266435;
inline constexpr double kSh3b = 2.890611442640554;
inline constexpr double kSh3c = 0.4570457994644658;
inline constexpr double kSh3d = 0.3731763325901154;
inline constexpr double kSh3e = 1.445305721320277;
}  // namespace detail

// `offset` is the splat's mean minus the camera's position. Bands above `degree` are zero.
template <class T>
SPLAT_HOST_DEVICE ShBasis<T> sh_basis(Vec3<T> offset, int degree) {
  using namespace detail;
  ShBasis<T> b{T(kShConstant)};
  if (degree < 1) return b;
  const auto [x, y, z] = normalized(offset);
  b[1] = T(-kSh1) * y;
  b[2] = T(kSh1) * z;
  b[3] = T(-kSh1) * x;
  if (degree < 2) return b;
  const T xx = x * x;
  const T yy = y * y;
  const T zz = z * z;
  b[4] = T(kSh2a) * x * y;
  b[5] = T(-kSh2a) * y * z;
  b[6] = T(kSh2b) * (2 * zz - xx - yy);
  b[7] = T(-kSh2a) * x * z;
  b[8] = T(kSh2c) * (xx - yy);
  if (degree < 3) return b;
  b[9] = T(-kSh3a) * y * (3 * xx - yy);
  b[10] = T(kSh3b) * x * y * z;
  b[11] = T(-kSh3c) * y * (4 * zz - xx - yy);
  b[12] = T(kSh3d) * z * (2 * zz - 3 * xx - 3 * yy);
  b[13] = T(-kSh3c) * x * (4 * zz - xx - yy);
  b[14] = T(kSh3e) * z * (xx - yy);
  b[15] = T(-kSh3a) * x * (xx - 3 * yy);
  return b;
}

// The gradient of `offset`, given that of each basis function.
template <class T>
SPLAT_HOST_DEVICE Vec3<T> sh_basis_backward(Vec3<T> offset, int degree, const ShBasis<T>& g) {
  using namespace detail;
  if (degree < 1) return {};
  const T inverse_distance = 1 / length(offset);
  const Vec3<T> direction = inverse_distance * offset;
  const auto [x, y, z] = direction;
  Vec3<T> grad = T(kSh1) * Vec3<T>{-g[3], -g[1], g[2]};
  if (degree >= 2) {
    grad += T(kSh2a) * Vec3<T>{g[4] * y - g[7] * z, g[4] * x - g[5] * z, -g[5] * y - g[7] * x};
    grad += (T(2 * kSh2b) * g[6]) * Vec3<T>{-x, -y, 2 * z};
    grad += (T(2 * kSh2c) * g[8]) * Vec3<T>{x, -y, 0};
  }
  if (degree >= 3) {
    const T xx = x * x;
    const T yy = y * y;
    const T zz = z * z;
    grad += (T(-kSh3a) * g[9]) * Vec3<T>{6 * x * y, 3 * (xx - yy), 0};
    grad += (T(kSh3b) * g[10]) * Vec3<T>{y * z, x * z, x * y};
    grad += (T(-kSh3c) * g[11]) * Vec3<T>{-2 * x * y, 4 * zz - xx - 3 * yy, 8 * y * z};
    grad += (T(kSh3d) * g[12]) * Vec3<T>{-6 * x * z, -6 * y * z, 6 * zz - 3 * (xx + yy)};
    grad += (T(-kSh3c) * g[13]) * Vec3<T>{4 * zz - 3 * xx - yy, -2 * x * y, 8 * x * z};
    grad += (T(kSh3e) * g[14]) * Vec3<T>{2 * x * z, -2 * y * z, xx - yy};
    grad += (T(-kSh3a) * g[15]) * Vec3<T>{3 * (xx - yy), -6 * x * y, 0};
  }
  return inverse_distance * (grad - dot(grad, direction) * direction);
}

}  // namespace splat

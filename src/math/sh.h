// Real spherical harmonics in the order and signs of the standard PLY.
// A splat's colour is max(0.5 + Σ basis[k] · coefficient[k], 0), seen from camera to splat.
#ifndef SPLAT_MATH_SH_H
#define SPLAT_MATH_SH_H

#include "math/shared.h"

inline constexpr int kMaxShDegree = 3;
inline constexpr int kMaxShCount = 16;
inline constexpr double kShConstant = 0.28209479177387814;
inline constexpr double kColourOffset = 0.5;

#ifdef __cplusplus
SPLAT_HOST_DEVICE constexpr int sh_count(int degree) { return (degree + 1) * (degree + 1); }

GENERIC using ShBasis = std::array<real, kMaxShCount>;
#else
#define ShBasis float[kMaxShCount]
#endif

inline constexpr double kSh1 = 0.4886025119029199;
inline constexpr double kSh2a = 1.0925484305920792;
inline constexpr double kSh2b = 0.31539156525252005;
inline constexpr double kSh2c = 0.5462742152960396;
inline constexpr double kSh3a = 0.5900435899266435;
inline constexpr double kSh3b = 2.890611442640554;
inline constexpr double kSh3c = 0.4570457994644658;
inline constexpr double kSh3d = 0.3731763325901154;
inline constexpr double kSh3e = 1.445305721320277;

// `offset` is the splat's mean minus the camera's position. Bands above `degree` are zero.
FORMULA REAL(ShBasis) sh_basis(real3 offset, int degree) {
  REAL(ShBasis) b = {};
  b[0] = real(kShConstant);
  if (degree < 1) return b;
  const real3 direction = normalized(offset);
  const real x = direction.x, y = direction.y, z = direction.z;
  b[1] = real(-kSh1) * y;
  b[2] = real(kSh1) * z;
  b[3] = real(-kSh1) * x;
  if (degree < 2) return b;
  const real xx = x * x, yy = y * y, zz = z * z;
  b[4] = real(kSh2a) * x * y;
  b[5] = real(-kSh2a) * y * z;
  b[6] = real(kSh2b) * (2 * zz - xx - yy);
  b[7] = real(-kSh2a) * x * z;
  b[8] = real(kSh2c) * (xx - yy);
  if (degree < 3) return b;
  b[9] = real(-kSh3a) * y * (3 * xx - yy);
  b[10] = real(kSh3b) * x * y * z;
  b[11] = real(-kSh3c) * y * (4 * zz - xx - yy);
  b[12] = real(kSh3d) * z * (2 * zz - 3 * xx - 3 * yy);
  b[13] = real(-kSh3c) * x * (4 * zz - xx - yy);
  b[14] = real(kSh3e) * z * (xx - yy);
  b[15] = real(-kSh3a) * x * (xx - 3 * yy);
  return b;
}

// The gradient of `offset`, given that of each basis function.
FORMULA real3 sh_basis_backward(real3 offset, int degree, IN(ShBasis) g) {
  if (degree < 1) return vec3(0, 0, 0);
  const real inverse_distance = 1 / length(offset);
  const real3 direction = inverse_distance * offset;
  const real x = direction.x, y = direction.y, z = direction.z;
  real3 grad = real(kSh1) * vec3(-g[3], -g[1], g[2]);
  if (degree >= 2) {
    grad += real(kSh2a) * vec3(g[4] * y - g[7] * z, g[4] * x - g[5] * z, -g[5] * y - g[7] * x);
    grad += (real(2 * kSh2b) * g[6]) * vec3(-x, -y, 2 * z);
    grad += (real(2 * kSh2c) * g[8]) * vec3(x, -y, 0);
  }
  if (degree >= 3) {
    const real xx = x * x, yy = y * y, zz = z * z;
    grad += (real(-kSh3a) * g[9]) * vec3(6 * x * y, 3 * (xx - yy), 0);
    grad += (real(kSh3b) * g[10]) * vec3(y * z, x * z, x * y);
    grad += (real(-kSh3c) * g[11]) * vec3(-2 * x * y, 4 * zz - xx - 3 * yy, 8 * y * z);
    grad += (real(kSh3d) * g[12]) * vec3(-6 * x * z, -6 * y * z, 6 * zz - 3 * (xx + yy));
    grad += (real(-kSh3c) * g[13]) * vec3(4 * zz - 3 * xx - yy, -2 * x * y, 8 * x * z);
    grad += (real(kSh3e) * g[14]) * vec3(2 * x * z, -2 * y * z, xx - yy);
    grad += (real(-kSh3a) * g[15]) * vec3(3 * (xx - yy), -6 * x * y, 0);
  }
  return inverse_distance * (grad - dot(grad, direction) * direction);
}

#include "math/shared_end.h"
#endif

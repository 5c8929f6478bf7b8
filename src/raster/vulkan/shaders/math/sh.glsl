#ifndef MATH_SH
#define MATH_SH

const uint kMaxShCount = 16;
const float kShConstant = 0.28209479177387814;
const float kColourOffset = 0.5;
const float kSh1 = 0.4886025119029199;
const float kSh2a = 1.0925484305920792;
const float kSh2b = 0.31539156525252005;
const float kSh2c = 0.5462742152960396;
const float kSh3a = 0.5900435899266435;
const float kSh3b = 2.890611442640554;
const float kSh3c = 0.4570457994644658;
const float kSh3d = 0.3731763325901154;
const float kSh3e = 1.445305721320277;

// Bands above `degree` are zero.
void sh_basis(vec3 offset, uint degree, out float b[kMaxShCount]) {
  UNROLL for (uint i = 0; i < kMaxShCount; ++i) b[i] = i == 0 ? kShConstant : 0;
  if (degree < 1) return;
  vec3 direction = normalize(offset);
  float x = direction.x, y = direction.y, z = direction.z;
  b[1] = -kSh1 * y;
  b[2] = kSh1 * z;
  b[3] = -kSh1 * x;
  if (degree < 2) return;
  float xx = x * x, yy = y * y, zz = z * z;
  b[4] = kSh2a * x * y;
  b[5] = -kSh2a * y * z;
  b[6] = kSh2b * (2 * zz - xx - yy);
  b[7] = -kSh2a * x * z;
  b[8] = kSh2c * (xx - yy);
  if (degree < 3) return;
  b[9] = -kSh3a * y * (3 * xx - yy);
  b[10] = kSh3b * x * y * z;
  b[11] = -kSh3c * y * (4 * zz - xx - yy);
  b[12] = kSh3d * z * (2 * zz - 3 * xx - 3 * yy);
  b[13] = -kSh3c * x * (4 * zz - xx - yy);
  b[14] = kSh3e * z * (xx - yy);
  b[15] = -kSh3a * x * (xx - 3 * yy);
}

vec3 sh_basis_backward(vec3 offset, uint degree, float g[kMaxShCount]) {
  if (degree < 1) return vec3(0);
  float inverse_distance = inversesqrt(dot(offset, offset));
  vec3 direction = inverse_distance * offset;
  float x = direction.x, y = direction.y, z = direction.z;
  vec3 grad = kSh1 * vec3(-g[3], -g[1], g[2]);
  if (degree >= 2) {
    grad += kSh2a * vec3(g[4] * y - g[7] * z, g[4] * x - g[5] * z, -g[5] * y - g[7] * x);
    grad += 2 * kSh2b * g[6] * vec3(-x, -y, 2 * z);
    grad += 2 * kSh2c * g[8] * vec3(x, -y, 0);
  }
  if (degree >= 3) {
    float xx = x * x, yy = y * y, zz = z * z;
    grad -= kSh3a * g[9] * vec3(6 * x * y, 3 * (xx - yy), 0);
    grad += kSh3b * g[10] * vec3(y * z, x * z, x * y);
    grad -= kSh3c * g[11] * vec3(-2 * x * y, 4 * zz - xx - 3 * yy, 8 * y * z);
    grad += kSh3d * g[12] * vec3(-6 * x * z, -6 * y * z, 6 * zz - 3 * (xx + yy));
    grad -= kSh3c * g[13] * vec3(4 * zz - 3 * xx - yy, -2 * x * y, 8 * x * z);
    grad += kSh3e * g[14] * vec3(2 * x * z, -2 * y * z, xx - yy);
    grad -= kSh3a * g[15] * vec3(3 * (xx - yy), -6 * x * y, 0);
  }
  return inverse_distance * (grad - dot(grad, direction) * direction);
}

#endif

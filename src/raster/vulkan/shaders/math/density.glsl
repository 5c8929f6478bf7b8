#ifndef MATH_DENSITY
#define MATH_DENSITY

#include "math/geometry.glsl"
#include "math/random.glsl"

// Birth
const uint kKeep = 0;
const uint kClone = 1;
const uint kSplit = 2;
const uint kBisect = 3;
const uint kShare = 4;

struct Family {
  uint birth, size;
};

bool inherits_moments(Family family, uint child) {
  return family.birth == kKeep || (family.birth == kClone && child == 0);
}

// ln(1 - x) and 1 - exp(x), accurate near zero.
float log_complement(float x) {
  if (x > 0.25) return log(1 - x);
  float z = x / (2 - x);
  float zz = z * z;
  return -2 * z * (1 + zz * (1.0 / 3 + zz * (1.0 / 5 + zz / 7)));
}
float complement_exp(float x) {
  if (x < -0.25) return 1 - exp(x);
  return -x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6)))));
}

Geometry half_of(Geometry splat, float side) {
  vec3 s = splat.log_scale;
  vec3 axis = s.x >= s.y && s.x >= s.z ? vec3(1, 0, 0) : s.y >= s.z ? vec3(0, 1, 0) : vec3(0, 0, 1);
  splat.mean += side * 0.8 * exp(largest(s)) * (rotation_matrix(splat.rotation) * axis);
  splat.log_scale += log(0.6) * axis;
  float opacity = complement_exp(0.75 * log(sigmoid(-splat.opacity_logit)));
  splat.opacity_logit = logit(clamp(opacity, 1e-6, 0.9999));
  return splat;
}

// The paper's alternating sum cancels too much for single precision. It equals the integral of the
// family's alpha along a line, 1 - (1 - shared · exp(-x²))^n, over √π.
Geometry share_of(Geometry splat, uint family_size) {
  float n = float(min(family_size, 50));
  float opacity = clamp(sigmoid(splat.opacity_logit), 1e-6, 1 - 1e-7);
  float log_clear =
      opacity < 0.5 ? log_complement(opacity) : log(max(sigmoid(-splat.opacity_logit), 1e-7));
  float each = complement_exp(log_clear / n);
  const float kStep = 0.125;
  float sum = 0.5 * opacity;
  for (float x = kStep; x < 5; x += kStep) {
    sum += complement_exp(n * log_complement(each * exp(-x * x)));
  }
  splat.log_scale += log(opacity * sqrt(3.141592653589793) / (2 * kStep * sum));
  splat.opacity_logit = each > 0.005 ? log(each) - log_clear / n : logit(0.005);
  return splat;
}

Geometry child_of(Geometry parent, Family family, uint child, uvec2 random) {
  if (family.birth == kBisect) return half_of(parent, child == 0 ? -1 : 1);
  if (family.birth == kShare) return share_of(parent, family.size);
  if (family.birth == kSplit) {
    parent.mean += rotation_matrix(parent.rotation) *
                   (exp(parent.log_scale) * normal3(random_at(random, child)));
    parent.log_scale -= log(1.6);
  }
  return parent;
}

#endif

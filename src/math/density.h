// The per-splat halves of the density primitives that make, fade, sample and order splats.
#ifndef SPLAT_MATH_DENSITY_H
#define SPLAT_MATH_DENSITY_H

#include "math/projection.h"
#include "math/random.h"

#include "math/shared.h"

// How a splat becomes a family.
inline constexpr uint32_t kBirthKeep = 0;    // Itself, with its optimiser state.
inline constexpr uint32_t kBirthClone = 1;   // Itself with its state, and a copy without.
inline constexpr uint32_t kBirthSplit = 2;   // Two drawn from it, smaller (Kerbl et al. 2023).
inline constexpr uint32_t kBirthBisect = 3;  // Two halves along its longest axis.
inline constexpr uint32_t kBirthShare = 4;   // Any number in its place that together look like it.

struct Family {
  uint32_t birth, size;
};

// One splat's entries in the arrays of an Edit. The first that is positive decides.
struct Fate {
  float drop, clone, split, bisect, share;
};

SPLAT_HOST_DEVICE Family family_of(uint32_t birth, uint32_t size) {
  Family family = {birth, size};
  return family;
}

SPLAT_HOST_DEVICE Family family_of(Fate fate) {
  if (is_positive(fate.drop)) return family_of(kBirthKeep, 0);
  if (is_positive(fate.clone)) return family_of(kBirthClone, 2);
  if (is_positive(fate.split)) return family_of(kBirthSplit, 2);
  if (is_positive(fate.bisect)) return family_of(kBirthBisect, 2);
  if (!is_positive(fate.share)) return family_of(kBirthKeep, 1);
  return family_of(kBirthShare, 1 + CAST(uint32_t, lesser(fate.share, 2147483648.0F)));
}

// Other children start with zero moments. Every child has its parent's colour and statistics.
SPLAT_HOST_DEVICE bool inherits_moments(Family family, uint32_t child) {
  return family.birth == kBirthKeep || (family.birth == kBirthClone && child == 0);
}

// The halves keep the parent's variance along the axis that is cut.
FORMULA REAL(Geometry) bisected(REAL(Geometry) splat, real side) {
  constexpr real kShrink = real(0.6);
  constexpr real kOffset = real(0.8);  // sqrt(1 - kShrink²)
  constexpr real kOpticalDepthShare = real(0.75);
  const real3 s = splat.log_scale;
  const real3 axis = s.x >= s.y && s.x >= s.z ? vec3(1, 0, 0)
                     : s.y >= s.z             ? vec3(0, 1, 0)
                                              : vec3(0, 0, 1);
  splat.mean += (side * kOffset * exp(largest(s))) * mul(rotation_matrix(splat.rotation), axis);
  splat.log_scale += log(kShrink) * axis;
  const real opacity = 1 - pow(sigmoid(-splat.opacity_logit), kOpticalDepthShare);
  splat.opacity_logit = logit(clamped(opacity, real(1e-6), real(0.9999)));
  return splat;
}

inline constexpr uint32_t kMostSharers = 50;  // A larger family is shaped as one of this size.
inline constexpr double kMinSharedOpacity = 0.005;

#ifdef __cplusplus
// Equation 9 of Kheradmand et al. 2024, with its double sum folded by the hockey-stick identity.
SPLAT_HOST_DEVICE Geometry<float> shared_out(Geometry<float> splat, uint32_t family_size) {
  const int n = static_cast<int>(lesser(family_size, kMostSharers));
  const double opacity = clamped(sigmoid<double>(splat.opacity_logit), 1e-6, 1 - 1e-7);
  const double shared = 1 - std::pow(1 - opacity, 1.0 / n);
  double sum = 0;
  double term = -1;
  for (int k = 1; k <= n; ++k) {
    term *= -shared * (n - k + 1) / k;
    sum += term / std::sqrt(static_cast<double>(k));
  }
  splat.log_scale += static_cast<float>(std::log(opacity / sum)) * Vec3f{1, 1, 1};
  splat.opacity_logit = static_cast<float>(logit(greater(shared, kMinSharedOpacity)));
  return splat;
}

// The ticket, of `total` laid out in splat order, that draw number `draw` takes.
SPLAT_HOST_DEVICE uint64_t drawn_ticket(Random random, uint32_t draw, uint64_t total) {
  return random.at(draw).bits % total;
}
#else
// A Vulkan device need not have doubles: see edit/share.glsl.
Geometry shared_out(Geometry splat, uint family_size);
#endif

// `random` is the edit's, at the parent's index.
FORMULA REAL(Geometry) child_of(REAL(Geometry) parent, Family family, uint32_t child,
                                Random random) {
  if (family.birth == kBirthBisect) return bisected(parent, child == 0 ? real(-1) : real(1));
  if (family.birth == kBirthShare) return shared_out(parent, family.size);
  if (family.birth == kBirthSplit) {
    parent.mean += mul(rotation_matrix(parent.rotation),
                       exp_each(parent.log_scale) * normal3_of(random_at(random, child)));
    parent.log_scale += -log(real(1.6)) * vec3(1, 1, 1);
  }
  return parent;
}

SPLAT_HOST_DEVICE float faded_logit(float opacity_logit, float factor, float ceiling) {
  const float opacity = sigmoid(opacity_logit);
  const float faded = lesser(opacity * factor, ceiling);
  return faded < opacity ? logit(faded) : opacity_logit;
}

// Sampling adds weights as integers, so that no order of summation can change a draw.
SPLAT_HOST_DEVICE uint32_t sampling_tickets(float weight) {
  return is_positive(weight) ? CAST(uint32_t, lesser(weight, 1.0F) * 65535) + 1 : 0;
}

// Ten bits, each followed by two zeros. Space is contracted, so that far background neither falls
// outside the grid nor takes its resolution from the subject within `radius`.
SPLAT_HOST_DEVICE uint32_t morton_axis(float offset, float radius) {
  const float unit = offset / (abs(offset) + radius);
  uint32_t bits = unit > -1 ? lesser(CAST(uint32_t, (unit + 1) * 512), 1023U) : 0;
  bits = (bits | bits << 16) & 0x030000ffU;
  bits = (bits | bits << 8) & 0x0300f00fU;
  bits = (bits | bits << 4) & 0x030c30c3U;
  return (bits | bits << 2) & 0x09249249U;
}

SPLAT_HOST_DEVICE uint32_t morton_code(Vec3f point, Vec3f centre, float radius) {
  const Vec3f offset = point - centre;
  return morton_axis(offset.x, radius) | morton_axis(offset.y, radius) << 1 |
         morton_axis(offset.z, radius) << 2;
}

#include "math/shared_end.h"
#endif

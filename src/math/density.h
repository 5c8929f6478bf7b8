// The per-splat halves of the density primitives: measuring, combining and making children.
#pragma once

#include <cstdint>

#include "math/projection.h"
#include "math/random.h"
#include "math/statistics.h"

namespace splat {

enum class Quantity : uint8_t {
  opacity,
  largest_scale,
  views,  // This and the rest: see SplatStatistics.
  painted_views,
  gradient,
  absolute_gradient,
  weight,
  error,
  peak_weight,
  peak_nearness,
};

SPLAT_HOST_DEVICE float quantity_of(Quantity quantity, const Geometry<float>& splat,
                                    const SplatStatistics& statistics) {
  switch (quantity) {
    case Quantity::opacity:
      return sigmoid(splat.opacity_logit);
    case Quantity::largest_scale:
      return std::exp(largest(splat.log_scale));
    case Quantity::views:
      return statistics.views;
    case Quantity::painted_views:
      return statistics.painted_views;
    case Quantity::gradient:
      return statistics.gradient;
    case Quantity::absolute_gradient:
      return statistics.absolute_gradient;
    case Quantity::weight:
      return statistics.weight;
    case Quantity::error:
      return statistics.error;
    case Quantity::peak_weight:
      return statistics.peak_weight;
    case Quantity::peak_nearness:
      return statistics.peak_nearness;
  }
  return 0;
}

// Comparisons give 1 or 0. Dividing by zero gives 0.
enum class Operation : uint8_t { add, subtract, multiply, divide, maximum, power, less, greater };

SPLAT_HOST_DEVICE float operate(Operation operation, float a, float b) {
  switch (operation) {
    case Operation::add:
      return a + b;
    case Operation::subtract:
      return a - b;
    case Operation::multiply:
      return a * b;
    case Operation::divide:
      return b == 0 ? 0 : a / b;
    case Operation::maximum:
      return greater(a, b);
    case Operation::power:
      return std::pow(a, b);
    case Operation::less:
      return a < b ? 1.0F : 0.0F;
    case Operation::greater:
      return a > b ? 1.0F : 0.0F;
  }
  return 0;
}

// How a splat becomes a family.
enum class Birth : uint8_t {
  keep,    // Itself, with its optimiser state.
  clone,   // Itself with its state, and a copy without.
  split,   // Two drawn from it at 1/1.6 of its size (Kerbl et al. 2023).
  bisect,  // Two halves along its longest axis.
  share,   // Any number in its place that together look like it (Kheradmand et al. 2024).
};

struct Family {
  Birth birth;
  uint32_t size;
};

// One splat's entries in the arrays of an Edit. The first that is positive decides.
struct Fate {
  float drop, clone, split, bisect, share;
};

SPLAT_HOST_DEVICE Family family_of(const Fate& fate) {
  if (fate.drop > 0) return {Birth::keep, 0};
  if (fate.clone > 0) return {Birth::clone, 2};
  if (fate.split > 0) return {Birth::split, 2};
  if (fate.bisect > 0) return {Birth::bisect, 2};
  if (fate.share > 0) return {Birth::share, 1 + static_cast<uint32_t>(fate.share)};
  return {Birth::keep, 1};
}

// Other children start with zero moments. Every child has its parent's colour and statistics.
SPLAT_HOST_DEVICE bool inherits_moments(Family family, uint32_t child) {
  return family.birth == Birth::keep || (family.birth == Birth::clone && child == 0);
}

namespace detail {

// The halves keep the parent's variance along the axis that is cut.
SPLAT_HOST_DEVICE Geometry<float> half_of(Geometry<float> splat, float side) {
  constexpr float kShrink = 0.6F;
  constexpr float kOffset = 0.8F;  // sqrt(1 - kShrink²)
  constexpr float kOpticalDepthShare = 0.75F;
  const Vec3f s = splat.log_scale;
  const Vec3f axis = s.x >= s.y && s.x >= s.z ? Vec3f{1, 0, 0}
                     : s.y >= s.z             ? Vec3f{0, 1, 0}
                                              : Vec3f{0, 0, 1};
  splat.mean += (side * kOffset * std::exp(largest(s))) * (rotation_matrix(splat.rotation) * axis);
  splat.log_scale += std::log(kShrink) * axis;
  const float opacity = 1 - std::pow(sigmoid(-splat.opacity_logit), kOpticalDepthShare);
  splat.opacity_logit = logit(clamped(opacity, 1e-6F, 0.9999F));
  return splat;
}

// Equation 9 of the MCMC paper, with its double sum folded by the hockey-stick identity.
SPLAT_HOST_DEVICE Geometry<float> share_of(Geometry<float> splat, uint32_t family_size) {
  constexpr double kMinSharedOpacity = 0.005;
  const int n = static_cast<int>(lesser(family_size, 50U));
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

}  // namespace detail

// `random` is the edit's, at the parent's index.
SPLAT_HOST_DEVICE Geometry<float> child_of(Geometry<float> parent, Family family, uint32_t child,
                                           Random random) {
  if (family.birth == Birth::bisect) return detail::half_of(parent, child == 0 ? -1.0F : 1.0F);
  if (family.birth == Birth::share) return detail::share_of(parent, family.size);
  if (family.birth == Birth::split) {
    parent.mean += rotation_matrix(parent.rotation) *
                   (exp_each(parent.log_scale) * random.at(child).normal3());
    parent.log_scale += -std::log(1.6F) * Vec3f{1, 1, 1};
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
  return weight > 0 ? static_cast<uint32_t>(lesser(weight, 1.0F) * 65535) + 1 : 0;
}

// The ticket, of `total` laid out in splat order, that draw number `draw` takes.
SPLAT_HOST_DEVICE uint64_t drawn_ticket(Random random, uint32_t draw, uint64_t total) {
  return random.at(draw).bits % total;
}

// A 30-bit Morton code. Space is contracted around `centre`, so that far background neither falls
// outside the grid nor takes its resolution from the subject within `radius`.
SPLAT_HOST_DEVICE uint32_t morton_code(Vec3f point, Vec3f centre, float radius) {
  const auto spread = [radius](float offset) {
    const float unit = offset / (std::fabs(offset) + radius);
    uint32_t bits = unit > -1 ? lesser(static_cast<uint32_t>((unit + 1) * 512), 1023U) : 0;
    bits = (bits | bits << 16) & 0x030000ffU;
    bits = (bits | bits << 8) & 0x0300f00fU;
    bits = (bits | bits << 4) & 0x030c30c3U;
    return (bits | bits << 2) & 0x09249249U;
  };
  const Vec3f offset = point - centre;
  return spread(offset.x) | spread(offset.y) << 1 | spread(offset.z) << 2;
}

}  // namespace splat

// The per-splat halves of two density primitives: measuring and combining.
#pragma once

#include <cstdint>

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

}  // namespace splat

// Arithmetic on a population's arrays, written as expressions. Masks are 1 or 0.
#pragma once

#include <cmath>

#include "raster/population.h"

namespace splat {

struct Values {
  Population* population;
  Array array;

  [[nodiscard]] Values with(Operation operation, const Operand& other) const {
    return {population, population->combine(operation, {array}, other)};
  }
  [[nodiscard]] Values with(Operation operation, double constant) const {
    return with(operation, {nullptr, static_cast<float>(constant)});
  }

  Values operator*(const Values& other) const { return with(Operation::multiply, {other.array}); }
  Values operator/(const Values& other) const { return with(Operation::divide, {other.array}); }
  Values operator-(const Values& other) const { return with(Operation::subtract, {other.array}); }
  Values operator|(const Values& other) const { return with(Operation::maximum, {other.array}); }
  Values operator*(double factor) const { return with(Operation::multiply, factor); }
  Values operator<(double limit) const { return with(Operation::less, limit); }
  Values operator>(double limit) const { return with(Operation::greater, limit); }
  Values operator!() const { return *this < 0.5; }

  [[nodiscard]] Values to_the(double power) const {
    return power == 1 ? *this : with(Operation::power, power);
  }
  [[nodiscard]] Values top(size_t k) const { return {population, population->top_k(array, k)}; }
  // Of a mask.
  [[nodiscard]] size_t count() const { return std::llround(population->sum(array)); }
};

}  // namespace splat

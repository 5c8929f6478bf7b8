// Polynomials of one variable, with the constant term first.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace splat::sfm {

template <size_t kTerms>
struct Polynomial {
  std::array<double, kTerms> terms{};

  double operator()(double x) const {
    double value = 0;
    for (size_t i = kTerms; i-- > 0;) value = value * x + terms[i];
    return value;
  }
  template <size_t kOther>
  auto operator*(const Polynomial<kOther>& other) const {
    Polynomial<kTerms + kOther - 1> product;
    for (size_t i = 0; i < kTerms; ++i) {
      for (size_t j = 0; j < kOther; ++j) product.terms[i + j] += terms[i] * other.terms[j];
    }
    return product;
  }
  template <size_t kOther>
  auto operator-(const Polynomial<kOther>& other) const {
    Polynomial<std::max(kTerms, kOther)> difference;
    std::ranges::copy(terms, difference.terms.begin());
    for (size_t i = 0; i < kOther; ++i) difference.terms[i] -= other.terms[i];
    return difference;
  }
  Polynomial operator*(double factor) const { return *this * Polynomial<1>{{factor}}; }
};

template <size_t kMost>
struct Roots {
  std::array<double, kMost> values{};
  size_t count = 0;

  [[nodiscard]] const double* begin() const { return values.data(); }
  [[nodiscard]] const double* end() const { return values.data() + count; }
};

// The real roots in (-1, 1), in order. One lies between two of the derivative's, or none does.
template <size_t kTerms>
Roots<kTerms> small_roots(const Polynomial<kTerms>& polynomial, double tolerance) {
  Roots<kTerms> roots;
  if constexpr (kTerms > 1) {
    Polynomial<kTerms - 1> slope;
    for (size_t i = 1; i < kTerms; ++i)
      slope.terms[i - 1] = static_cast<double>(i) * polynomial.terms[i];
    Roots<kTerms - 1> ends = small_roots(slope, 1e-4);
    ends.values[ends.count++] = 1;
    double start = -1;
    for (double high : ends) {
      double low = std::exchange(start, high);
      const bool rises = polynomial(low) < 0;
      if (rises == (polynomial(high) < 0)) continue;
      // Newton's steps, and halving wherever they leave the bracket.
      double x = (low + high) / 2;
      for (int step = 0; step < 60; ++step) {
        const double value = polynomial(x);
        ((value < 0) == rises ? low : high) = x;
        const double next = x - value / slope(x);
        const double last = std::exchange(x, next >= low && next <= high ? next : (low + high) / 2);
        if (std::abs(x - last) < tolerance) break;
      }
      roots.values[roots.count++] = x;
    }
  }
  return roots;
}

// The large ones are the reciprocals of the reversed polynomial's small ones.
template <size_t kTerms>
Roots<2 * kTerms> real_roots(Polynomial<kTerms> polynomial) {
  constexpr double kTolerance = 1e-10;
  Roots<2 * kTerms> roots;
  for (const double x : small_roots(polynomial, kTolerance)) roots.values[roots.count++] = x;
  std::ranges::reverse(polynomial.terms);
  for (const double x : small_roots(polynomial, kTolerance)) roots.values[roots.count++] = 1 / x;
  return roots;
}

}  // namespace splat::sfm

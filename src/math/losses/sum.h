// All loss terms at one pixel.
#ifndef SPLAT_MATH_LOSSES_SUM_H
#define SPLAT_MATH_LOSSES_SUM_H

#include "math/layers.h"
#include "math/losses/list.h"

#include "math/shared.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COUNT(name, setting, layers) +1
inline constexpr int kTermCount = 0 SPLAT_TERMS(COUNT);
#undef COUNT

struct TermWeights {
  float of[kTermCount];  // NOLINT(modernize-avoid-c-arrays)
};

// Those that the terms of this set read.
SPLAT_HOST_DEVICE uint32_t layers_read_by(uint32_t terms) {
  uint32_t layers_read = 0;
  int i = 0;
#define READS(name, setting, layers) layers_read |= has(terms, i++) ? (layers) : 0;
  SPLAT_TERMS(READS)
#undef READS
  return layers_read;
}

SPLAT_HOST_DEVICE uint32_t terms_reading(int layer) {
  uint32_t terms = 0;
  for (int i = 0; i < kTermCount; ++i) terms |= has(layers_read_by(bit(i)), layer) ? bit(i) : 0;
  return terms;
}

// Gives their sum times `scale`, and adds its gradient.
FORMULA real sum_terms(TermWeights weights, real scale, IN(Neighbourhood) render, IN(Pixel) at,
                       INOUT(REAL(Rendered)) grad) {
  real sum = 0;
  if (at.ignored) return sum;
  int i = 0;
#define ADD(name, setting, layers)                                                    \
  if (weights.of[i] != 0) sum += name(render, at, scale * real(weights.of[i]), grad); \
  ++i;
  SPLAT_TERMS(ADD)
#undef ADD
  return sum;
}
// NOLINTEND(bugprone-macro-parentheses)

#include "math/shared_end.h"
#endif

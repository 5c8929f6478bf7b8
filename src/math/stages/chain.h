// The mask and the image stages at one pixel, forward and backward.
#ifndef SPLAT_MATH_STAGES_CHAIN_H
#define SPLAT_MATH_STAGES_CHAIN_H

#include "math/layers.h"
#include "math/stages/list.h"

#include "math/shared.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COUNT(name, setting, scope, rate) +1
inline constexpr int kImageStageCount = 0 SPLAT_STAGES(COUNT);
#undef COUNT

// Three numbers for each stage.
GENERIC struct StageValues {
  real3 of[kImageStageCount];  // NOLINT(modernize-avoid-c-arrays)
};

// Runs the stages of the set `on` that come before number `end`.
FORMULA real3 stages_before(int end, uint32_t on, IN(StageValues) parameters, real3 colour,
                            IN(Pixel) at) {
  int i = 0;
#define FORWARD(name, setting, scope, rate)                               \
  if (i < end && has(on, i)) colour = name(colour, at, parameters.of[i]); \
  ++i;
  SPLAT_STAGES(FORWARD)
#undef FORWARD
  return colour;
}

// An ignored pixel takes the photo's value, which is the background.
FORMULA real3 stages_forward(uint32_t on, IN(StageValues) parameters, real3 colour, IN(Pixel) at) {
  return at.ignored ? at.background : stages_before(kImageStageCount, on, parameters, colour, at);
}

// Gives the gradient of `colour`, and adds to that of the parameters.
FORMULA real3 stages_backward(uint32_t on, IN(StageValues) parameters, real3 colour, IN(Pixel) at,
                              real3 grad, INOUT(REAL(StageValues)) grad_parameters) {
  if (at.ignored) return vec3(0, 0, 0);
  for (int last = kImageStageCount - 1; last >= 0; --last) {
    if (!has(on, last)) continue;
    const real3 before = stages_before(last, on, parameters, colour, at);
    int i = 0;
#define BACKWARD(name, setting, scope, rate)                                           \
  if (i == last)                                                                       \
    grad = name##_backward(before, at, parameters.of[i], grad, grad_parameters.of[i]); \
  ++i;
    SPLAT_STAGES(BACKWARD)
#undef BACKWARD
  }
  return grad;
}
// NOLINTEND(bugprone-macro-parentheses)

#include "math/shared_end.h"
#endif

// The loss terms beside L1, L2 and SSIM. See docs/extending.md.
#ifndef SPLAT_MATH_LOSSES_LIST_H
#define SPLAT_MATH_LOSSES_LIST_H

#include "math/losses/alpha.h"

// TERM(its function, the setting that is its weight, the layers that it reads)
// clang-format off
#define SPLAT_TERMS(TERM) \
  TERM(alpha_loss, loss.alpha, bit(kDepthLayer))
// clang-format on

#endif

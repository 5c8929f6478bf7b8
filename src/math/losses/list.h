// The loss terms beside L1, L2 and SSIM. See docs/extending.md.
#ifndef SPLAT_MATH_LOSSES_LIST_H
#define SPLAT_MATH_LOSSES_LIST_H

#include "math/losses/alpha.h"
#include "math/losses/bulk.h"
#include "math/losses/normals.h"

// TERM(its function, the setting that is its weight, the layers that it reads)
// Those that read the planes belong to the setting `surface`, and follow its schedule.
// clang-format off
#define SPLAT_TERMS(TERM) \
  TERM(alpha_loss, loss.alpha, bit(kDepthLayer)) \
  TERM(normals_loss, loss.normals, bit(kNormalLayer) | bit(kPlaneLayer)) \
  TERM(bulk_loss, loss.bulk, bit(kPlaneLayer))
// clang-format on

#endif

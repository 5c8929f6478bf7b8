// The image stages, in the order in which light meets them. See docs/extending.md.
#ifndef SPLAT_MATH_STAGES_LIST_H
#define SPLAT_MATH_STAGES_LIST_H

#include "math/stages/exposure.h"
#include "math/stages/vignette.h"

// STAGE(its function, the setting that turns it on, its Scope, Adam's rate for its parameters)
// clang-format off
#define SPLAT_STAGES(STAGE) \
  STAGE(vignette, refine.vignetting, shared, 0.02) \
  STAGE(exposure, refine.exposure, gain, 0)
// clang-format on

#endif

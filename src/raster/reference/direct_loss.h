#pragma once

#include "camera/image.h"
#include "raster/step.h"

namespace splat::reference {

struct LossAndGradient {
  LossValue value;
  Raster<Vec3d> gradient;
};

// The loss as it is defined, one whole window at a time. The images have one size.
LossAndGradient direct_loss(const Raster<Vec3d>& render, const Raster<Vec3d>& target,
                            const Loss& loss);

}  // namespace splat::reference

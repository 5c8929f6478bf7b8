// The training loss, a patch of the image to a task.
#pragma once

#include "camera/image.h"
#include "raster/step.h"

namespace splat::cpu {

inline constexpr int kPatchSize = 64;

struct LossInput {
  const Image& render;
  const Photo& photo;  // Of the same size.
  Vec3f background;
  Loss loss;
};

// Over a patch's pixels and channels.
struct LossSums {
  double l1 = 0;
  double l2 = 0;
  double dissimilarity = 0;  // 1 - SSIM.
};

// As loss_and_gradient.
LossValue patchwise_loss(const LossInput& input, Image& gradient);

}  // namespace splat::cpu

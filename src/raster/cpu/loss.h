// The training loss on the host, a patch of the image to a task.
#pragma once

#include "camera/image.h"
#include "raster/step.h"

namespace splat {

// The loss of `render` against `photo` laid over `background`. `gradient` may be null; otherwise it
// is resized and receives dLoss/dRender, with sign(0) = 0. The number of threads does not change
// the result. Throws Error if the sizes differ.
LossValue loss_and_gradient(const Image& render, const Photo& photo, Vec3f background,
                            const Loss& loss, Image* gradient);

namespace cpu {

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

}  // namespace cpu
}  // namespace splat

// The training loss on the host, for callers outside the CPU engine.
#pragma once

#include "camera/image.h"
#include "raster/step.h"

namespace splat {

// The loss of `render` against `photo` laid over `background`. `gradient` may be null; otherwise it
// is resized and receives dLoss/dRender, with sign(0) = 0. The number of threads does not change
// the result. Throws Error if the sizes differ.
LossValue loss_and_gradient(const Image& render, const Photo& photo, Vec3f background,
                            const Loss& loss, Image* gradient);

}  // namespace splat

// The training loss on the host, by separable passes.
#pragma once

#include <type_traits>

#include "camera/image.h"
#include "raster/step.h"

namespace splat {

// The loss of `render` against `photo` laid over `background`. `gradient` may be null; otherwise it
// is resized and receives dLoss/dRender, with sign(0) = 0. The number of threads does not change
// the result. T is float or double. Throws Error if the sizes differ.
template <class T>
LossValue loss_and_gradient(const Raster<Vec3<T>>& render, const Photo& photo, Vec3f background,
                            const Loss& loss, std::type_identity_t<Raster<Vec3<T>>>* gradient);

}  // namespace splat

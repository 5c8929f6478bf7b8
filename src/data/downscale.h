// Reduction by a whole factor. Each pixel stands for one block of factor × factor, and a remainder
// at the right or the bottom is cut off. A factor that leaves no pixel is a UsageError.
#pragma once

#include "data/dataset.h"

namespace splat {

Camera downscale(const Camera& camera, int factor);

// Averages colour weighted by alpha, so that hidden colour leaves no fringe.
Photo downscale(const Photo& photo, int factor);

// A pixel counts only if its whole block does.
Mask downscale(const Mask& mask, int factor);

// The photo and the mask, if there are any. A factor of 1 shares them.
Pixels downscale(const Pixels& pixels, int factor);

// The camera and the pixels.
View downscale(const View& view, int factor);

}  // namespace splat

// A photo at another size.
#pragma once

#include "formats/images/image_io.h"

namespace splat {

// To any size, by Lanczos's filter of three lobes.
Photo resized(const Photo& photo, ImageSize size);

// Each pixel stands for `step` of the photo's on both axes, from the top left. The filter is a
// tent, as a box would shift a detail by an amount that depends on where it lies.
Photo shrunk(const Photo& photo, ImageSize size, double step);

}  // namespace splat

#pragma once

#include "camera/image.h"
#include "raster/step.h"

namespace splat {

// The cells that show nothing but sky.
FreeSpace free_space_of(const Mask& sky, float reach);

}  // namespace splat

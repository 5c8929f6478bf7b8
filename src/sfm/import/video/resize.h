#pragma once

#include "formats/images/image_io.h"

namespace splat::capture {

// To any size, by Lanczos's filter of three lobes.
Photo resized(const Photo& photo, ImageSize size);

}  // namespace splat::capture

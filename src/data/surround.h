// The black that surrounds the picture of a circular fisheye.
#pragma once

#include <span>

#include "data/capture.h"

namespace splat {

// Sets Lens::circle from the photos, for fisheyes that state none. The lenses fit their photos.
void find_circles(std::span<Shot* const> shots);

}  // namespace splat

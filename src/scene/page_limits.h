#pragma once

#include <span>

#include "formats/html/page.h"
#include "train/scenery.h"

namespace splat {

// Keeps a page's visitor to the directions from which the photos show the scene. `home` is always
// within them. If `is_cut`, the orbit goes round all that is left.
PageLimits limits_of(std::span<const View> all, const Scenery& scenery, const Orbit& orbit,
                     const Orbit& home, bool is_cut);

}  // namespace splat

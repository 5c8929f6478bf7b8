#pragma once

#include "run/sketch.h"

namespace splat {

// The sketch from above, and beside that at a slant. Neither has perspective.
Photo overview_of(const Sketch& sketch);

}  // namespace splat

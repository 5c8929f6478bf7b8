// Finds the splats that hang in the air.
#pragma once

#include <span>

#include "data/dataset.h"
#include "model/sky.h"
#include "model/splats.h"

namespace splat {

// For each splat, whether it is one of a few that touch nothing else or, if there are views, hangs
// close before a few of them. The sky has none.
std::vector<bool> find_floaters(const Splats& splats, SkyMark sky, std::span<const View> views);

}  // namespace splat

#pragma once

#include <cstdint>
#include <vector>

#include "data/dataset.h"

namespace splat {

// The views at full size, then all again at each of `levels` halvings. A photo is not halved below
// the size of a tile.
std::vector<View> with_coarse_levels(const std::vector<View>& views, int levels);

// Changes with the training photos, their cameras and the points, but not with their names.
uint64_t training_key(const Dataset& dataset);

}  // namespace splat

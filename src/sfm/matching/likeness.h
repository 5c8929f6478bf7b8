// How alike every two pictures look, hundreds of times more cheaply than by counting matches.
#pragma once

#include <span>

#include "sfm/types.h"

namespace splat::sfm {

// For each pair, in the order of Pair. Larger is more alike.
std::vector<uint16_t> likeness_of_all_pairs(std::span<const Features> features, const Tick& tick);

}  // namespace splat::sfm

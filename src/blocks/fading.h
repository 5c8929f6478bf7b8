#pragma once

#include "model/splats.h"
#include "train/part.h"

namespace splat::blocks {

// What a trained block gives to the merged model: the splats in its cell, which fade out across
// each border as its neighbour's fade in. A hard cut would leave gaps and doubles along it, since
// two blocks paint one surface with different splats. If they exceed the budget, the faintest go.
Splats share_of(Splats splats, const Part& part, size_t budget);

}  // namespace splat::blocks

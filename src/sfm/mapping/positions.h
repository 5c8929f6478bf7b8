// Global positioning: the cameras' centres and the points together, with the rotations held.
#pragma once

#include "sfm/mapping/model.h"

namespace splat::sfm {

// Needs no start. Afterwards, no track has a point.
void find_positions(Model& model, const Tick& tick);

}  // namespace splat::sfm

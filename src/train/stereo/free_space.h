#pragma once

#include "raster/step.h"
#include "train/stereo/depth_views.h"

namespace splat {

// Up to well before the nearest surface in each cell, and no farther than `limit`. A cell whose
// depths are mostly unconfirmed has none. `unit` is a length of the scene's own order.
FreeSpace free_space_of(const DepthView& view, float unit, float limit);

}  // namespace splat

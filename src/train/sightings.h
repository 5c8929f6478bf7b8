// Where a dataset's points fall in each of its views.
#pragma once

#include <optional>
#include <vector>

#include "data/dataset.h"

namespace splat {

// The pixel that shows a point, if it is in the frame.
std::optional<Vec2<int>> pixel_of(const Camera& camera, Vec3d point);

// For each training view, the depth of its nearest points but a few strays; 0 if there are too few.
std::vector<float> nearest_depths(const Dataset& dataset);

}  // namespace splat

// Where a dataset's points fall in each of its views.
#pragma once

#include <optional>
#include <vector>

#include "data/dataset.h"

namespace splat {

// The pixel that shows a point, if it is in the frame.
std::optional<Vec2<int>> pixel_of(const Camera& camera, Vec3d point);

struct Sighting {
  float nearest = 0;  // The depth of the nearest points but a few strays; 0 if there are too few.
  int cell = 1;       // In pixels.
  Mask occupied;      // The cells that hold a point.
};

// One for each training view.
std::vector<Sighting> sightings_of(const Dataset& dataset);

}  // namespace splat

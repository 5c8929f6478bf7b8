// Posing leaves no points in the sky. With nothing there to paint it, splats at the edges of roofs
// and trees swell to do so, and from any other viewpoint they are haze.
#pragma once

#include <span>

#include "train/layout.h"
#include "train/sightings.h"

namespace splat {

struct Sky {
  std::vector<Point> points;  // On a sphere around the scene and its cameras.
  float spacing = 0;
};

// In each upward direction where photos show no points, and agree on the colour of a sky.
Sky sky_of(const Dataset& dataset, const Layout& layout, std::span<const Sighting> sightings);

}  // namespace splat

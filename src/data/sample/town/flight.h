// The survey of the town: where the drone takes each photo, and what it records with it.
#pragma once

#include <string>
#include <vector>

#include "camera/camera.h"

namespace splat::sample::town {

// Across the photo, in radians.
double field_of_view();

// In the order of capture. Each adds the same area to a square about the origin.
std::vector<Camera> plan_flight(int views, int width);

// The EXIF block of a photo: its lens, and a GPS fix with noise. +X is east, and +Y north.
std::string exif_block(const Camera& camera, size_t index);

}  // namespace splat::sample::town

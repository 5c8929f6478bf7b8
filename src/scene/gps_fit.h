// Fits cameras to the places that their photos' GPS gives.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "math/turns.h"

namespace splat {

struct Located {
  Vec3d camera;  // In the model's frame.
  Vec3d place;   // In metres east, north and up.
};

// The vertical in the model's frame, if the places' heights tell it to within a degree. Along a
// straight path they cannot.
std::optional<Vec3d> vertical_by_gps(std::span<const Located> photos);

struct Placement {
  Similarity to_places;
  size_t inliers = 0;
  double horizontal_rms = 0;  // Of the inliers, in metres.
  double vertical_rms = 0;
  std::string fault;  // Why it is too poor to use, if it is.
};

// Keeps `up`, and finds heading, scale and shift.
Placement placement_by_gps(std::span<const Located> photos, Vec3d up);

}  // namespace splat

// Where the sample scenes are seen from. +Z is up.
#pragma once

#include "camera/camera.h"

namespace splat::sample {

// From side to side, in radians.
inline constexpr double kToysFieldOfView = 0.66;
inline constexpr double kOutdoorFieldOfView = 1.15;

// At the origin.
Camera level_camera(Vec3d forward, int width, int height, double field_of_view);

// Views spiral over a band of the dome by the golden angle, which spreads any number evenly.
struct Spiral {
  int views;
  double first_azimuth;
  double lowest, highest;  // Sines of the elevation.
};

Camera camera_on(const Spiral& spiral, int index, int size);

// These look at the house, with pictures of 4:3. `turn` goes from 0 to 1 once round it.
Camera walking_camera(double turn, int width);  // Held by hand, at eye height.
Camera camera_above(double turn, int width);
Camera far_camera(double turn, int width);  // Twice as far out as the walk.

}  // namespace splat::sample

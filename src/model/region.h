// Parts of space, and the part that a model takes up.
#pragma once

#include <optional>
#include <span>

#include "model/sky.h"
#include "model/splats.h"

namespace splat {

// About X, then Y, then Z. The axes stay fixed, and a positive angle is right-handed.
Mat3<double> turn_by(Vec3d degrees);

// A point on the surface is held, here and by a Ball.
struct Box {
  Vec3d low, high;
  std::optional<Mat3<double>> turn{};  // About its centre.

  [[nodiscard]] bool holds(Vec3d point) const;
};

struct Ball {
  Vec3d centre;
  double radius;

  [[nodiscard]] bool holds(Vec3d point) const { return length(point - centre) <= radius; }
};

// Around all but this share of the points on each side, along each axis.
Box box_around(std::span<const Vec3d> points, double left_out);
// Of such a box that stands level, and leaves out only strays.
Vec3d middle_of(std::span<const Vec3d> points, Vec3d up);

// Of the splats that are not sky.
std::vector<Vec3d> centres_of(const Splats& splats, SkyMark sky);

// Around those.
struct Extents {
  Box all;
  Box core;  // The middle 90% along each axis.
};

// Nothing if there are no such splats.
std::optional<Extents> extents_of(const Splats& splats, SkyMark sky);

}  // namespace splat

// A block's share of a scene: a rectangle on the ground, with all that is above and below it.
#pragma once

#include <array>
#include <limits>

#include "math/vec.h"

namespace splat {

// The cells of a scene share their axes and their borders' numbers, so each point is in just one.
struct Cell {
  static constexpr double kEndless = std::numeric_limits<double>::infinity();

  std::array<Vec3d, 2> axes{};  // Level, and of unit length.
  std::array<double, 2> low{-kEndless, -kEndless};
  std::array<double, 2> high{kEndless, kEndless};

  [[nodiscard]] Vec3d up() const { return cross(axes[0], axes[1]); }
  [[nodiscard]] std::array<double, 2> place_of(Vec3d point) const {
    return {dot(axes[0], point), dot(axes[1], point)};
  }
  [[nodiscard]] bool holds(std::array<double, 2> place) const {
    return low[0] <= place[0] && place[0] < high[0] && low[1] <= place[1] && place[1] < high[1];
  }
  [[nodiscard]] bool holds(Vec3f point) const { return holds(place_of(point.as<double>())); }
  [[nodiscard]] Cell widened(double by) const {
    return {axes, {low[0] - by, low[1] - by}, {high[0] + by, high[1] + by}};
  }
};

}  // namespace splat

// How a web page presents its scene.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "camera/image.h"
#include "camera/orbit.h"

namespace splat {

// Where a visitor may take the camera. Angles are in radians.
struct PageLimits {
  Vec3d heading;  // A level direction of view,
  double yaw;     // and how far the camera may turn from it either way.
  // The least and the most that it may look up, at even steps from the left limit to the right.
  std::vector<std::array<double, 2>> pitch;
  bool circles_subject;  // Then the tether holds the pivot, and otherwise the eye.
  Vec3d post;
  double tether;
  std::array<double, 2> distance;  // From the eye to the pivot.
  bool starts_flying = false;
};

// A poster is a square that spans this many of the window's shorter sides.
inline constexpr double kPosterField = 2;

struct Page {
  std::string title{};
  bool shows_title = false;  // As a heading, too.
  Orbit home{};
  std::optional<PageLimits> limits{};
  std::optional<Vec3f> background{};  // With none, what is behind the page shows.
  bool spins = false;
  bool streams = false;  // From files beside it. Otherwise it holds its splats.
  Photo poster{};        // From `home`. A page that streams has none.
};

}  // namespace splat

// The plane that a scene stands on.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "math/vec.h"

namespace splat {

struct Plane {
  Vec3d normal;  // Of unit length, and upward.
  double offset = 0;
  double support = 0;  // Of a fitted one: the share of the points that lie on it,
  double margin = 0;   // and that less those just over it and all that are under it.

  [[nodiscard]] double height_of(Vec3d point) const { return dot(normal, point) - offset; }
};

// The plane that the most points lie within `tolerance` of, with clear space over it and little
// under it, of those that `may_be` ground. Nothing if none stands out. It does not depend on the
// points' frame.
std::optional<Plane> ground_of(std::span<const Vec3d> points, Vec3d rough_up, double tolerance,
                               const std::function<bool(const Plane&)>& may_be);

}  // namespace splat

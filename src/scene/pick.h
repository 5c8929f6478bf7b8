#pragma once

#include <optional>
#include <vector>

#include "model/sky.h"
#include "model/splats.h"

namespace splat {

// Where a ray meets the scene: the point at which half of all the light that it loses is lost.
// `spread` is a pixel's angle. Nothing for the sky, or where next to nothing shows.
// `dropped` marks splats that do not count, if it is not empty.
std::optional<Vec3d> pick(const Splats& splats, SkyMark sky, Vec3d origin, Vec3d direction,
                          double spread, const std::vector<bool>& dropped = {});

}  // namespace splat

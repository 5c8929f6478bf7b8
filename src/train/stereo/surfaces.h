// Points on the surfaces that stereo finds. Posing leaves none on floors, bare walls, foliage and
// whatever is near the cameras, and splats that must grow into such places from afar become fog.
#pragma once

#include "math/random.h"
#include "train/stereo/depth_views.h"

namespace splat {

// About `count`, or fewer.
std::vector<Point> surface_points(std::span<const Thumbnail> thumbnails,
                                  std::span<const DepthView> views, size_t count, Random random);

}  // namespace splat

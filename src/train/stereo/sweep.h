// Depth maps by a plane sweep, smoothed by semi-global matching (Hirschmüller 2008).
#pragma once

#include "train/stereo/partners.h"

namespace splat {

// For each thumbnail, each pixel's depth along the camera's axis. It is 0 where there is none.
std::vector<Raster<float>> sweep_depths(std::span<const Thumbnail> thumbnails,
                                        std::span<const SweepPlanes> plans);

}  // namespace splat

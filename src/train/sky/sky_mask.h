#pragma once

#include "train/stereo/thumbnails.h"

namespace splat {

// For each thumbnail, the pixels that show sky. Empty if the photos show none to speak of.
//
// A bare wall is as plain and as bright. So the sky must rise above every point that lies that way
// from the camera, in the frame or not, and reaches from there only as far as the first edge.
std::vector<Mask> sky_masks(std::span<const Thumbnail> thumbnails, std::span<const Point> points,
                            Vec3d up);

}  // namespace splat

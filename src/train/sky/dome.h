// The sky, as splats on a far sphere. Posing leaves no points in it. With nothing there to paint
// it, splats at the edges of roofs and trees swell to do so, and from anywhere else they are haze.
#pragma once

#include "model/splats.h"
#include "train/layout.h"
#include "train/stereo/thumbnails.h"

namespace splat {

// Of the sphere, which lies around the layout's centre. Needs points.
double dome_radius(std::span<const Point> points, const Layout& layout);

// Splats beyond this share of it are sky, and the points lie well within.
inline constexpr double kDomeInside = 0.6;

// At most `count` opaque discs, from a little below the horizon up. Sky that no photo shows takes
// the colours around it.
Splats dome_of(std::span<const Thumbnail> thumbnails, std::span<const Mask> skies,
               const Layout& layout, double radius, size_t count, int sh_degree);

}  // namespace splat

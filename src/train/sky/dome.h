// The sky, as splats on a far sphere. Posing leaves no points in it. With nothing there to paint
// it, splats at the edges of roofs and trees swell to do so, and from anywhere else they are haze.
#pragma once

#include "model/sky.h"
#include "model/splats.h"
#include "train/layout.h"
#include "train/stereo/thumbnails.h"

namespace splat {

// Where the dome would begin: around the layout's centre, and well beyond the points. Needs some.
SkyMark sky_mark_for(std::span<const Point> points, const Layout& layout);

// At most `count` opaque discs, from a little below the horizon up. Sky that no photo shows takes
// the colours around it.
Splats dome_of(std::span<const Thumbnail> thumbnails, std::span<const Mask> skies,
               const Layout& layout, SkyMark mark, size_t count, int sh_degree);

}  // namespace splat

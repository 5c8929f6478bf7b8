// A circle of cameras around a scene.
#pragma once

#include <span>
#include <vector>

#include "scene/dataset.h"
#include "scene/splats.h"

namespace splat {

struct Orbit {
  Vec3d centre;
  Vec3d up;
  Vec3d eye;    // The first camera's position.
  double zoom;  // The focal length, in picture widths.
  // The angle to swing through, centred on `eye`. 360 goes round instead.
  double degrees = 360;
};

// At the height and distance of the photos, where the model is at its best. If they were all taken
// from one side, it swings within their arc. Needs a view.
Orbit orbit_of(std::span<const View> views);
// Far enough out to frame most of the splats.
Orbit orbit_of(const Splats& splats, Vec3d up);

// Square views named 0000, 0001 and so on.
std::vector<View> orbit_views(const Orbit& orbit, int frames, int size);

}  // namespace splat

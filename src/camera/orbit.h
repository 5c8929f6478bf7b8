#pragma once

#include "math/turns.h"

namespace splat {

// A circle of cameras around a scene.
struct Orbit {
  Vec3d centre;
  Vec3d up;
  Vec3d eye;    // The first camera's position.
  double zoom;  // The focal length, in picture widths.
  // The angle to swing through, centred on `eye`. 360 goes round instead.
  double degrees = 360;

  [[nodiscard]] Orbit moved(const Similarity& by) const {
    return {by(centre), normalized(by.linear * up), by(eye), zoom, degrees};
  }
};

}  // namespace splat

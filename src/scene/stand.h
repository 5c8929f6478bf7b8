// What the cameras see around a subject, and what it stands on.
#pragma once

#include <span>

#include "camera/camera.h"
#include "camera/image.h"
#include "scene/ground.h"
#include "train/layout.h"

namespace splat {

// What each of a camera's pixels shows.
struct Surface {
  Camera camera;
  Raster<float> depth;
  Photo colours;

  // Calls `visit(x, y, point)` for those that show something.
  template <class Visit>
  void each_point(const Visit& visit) const {
    for (int y = 0; y < depth.height; ++y) {
      for (int x = 0; x < depth.width; ++x) {
        const double z = depth.at(x, y);
        const Vec3d ray = camera.ray_through(x, y);
        if (std::isfinite(z)) visit(x, y, (z * ray - camera.translation) * camera.rotation);
      }
    }
  }
  // 0 in the middle of the picture, and 1 at the middle of an edge.
  [[nodiscard]] double off_centre(int x, int y) const {
    return std::hypot(2.0 * x / camera.width - 1, 2.0 * y / camera.height - 1);
  }
};

struct Stand {
  Plane plane;
  double thickness = 0;  // Splats lie in a layer, and not on a plane.

  // Above this its bumps no longer join the things that stand on it.
  [[nodiscard]] double clearance() const { return 4 * thickness; }
};

// A level plane under the point that the cameras look at, or else a wall behind it. If there is
// neither, a plane that lies far below.
Stand stand_of(std::span<const Surface> surfaces, const Layout& layout);

}  // namespace splat

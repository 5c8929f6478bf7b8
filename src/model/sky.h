#pragma once

#include "math/vec.h"

namespace splat {

// Marks a model's sky: the splats whose centres lie outside this sphere.
struct SkyMark {
  Vec3d centre{};
  double radius = 0;  // 0 if the model has no sky.

  [[nodiscard]] bool exists() const { return radius > 0; }
  [[nodiscard]] bool holds(Vec3f position) const {
    return exists() && length(position.as<double>() - centre) > radius;
  }
};

}  // namespace splat

#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "camera/camera.h"
#include "model/splats.h"

namespace splat::blocks {

struct Ball {
  Vec3d centre;
  double radius = 0;
};

// Beyond it, a splat is too faint to be drawn.
inline Ball reach_of(const Splats& splats, size_t i) {
  constexpr double kDeviations = 3.5;
  return {splats.means[i].as<double>(), kDeviations * std::exp(largest(splats.log_scales[i]))};
}

// What a camera may show. It is a little wide, as a splat's footprint is only approximate.
class Frustum {
 public:
  explicit Frustum(const Camera& camera) : position_(camera.position()) {
    const double slack = 4 + 0.02 * greater(camera.width, camera.height);
    sides_ = {Vec3d{camera.fx, 0, camera.cx + slack},
              Vec3d{-camera.fx, 0, camera.width - camera.cx + slack},
              Vec3d{0, camera.fy, camera.cy + slack},
              Vec3d{0, -camera.fy, camera.height - camera.cy + slack}};
    for (Vec3d& inward : sides_) inward = normalized(inward) * camera.rotation;
  }

  [[nodiscard]] bool meets(const Ball& ball) const {
    return std::ranges::all_of(
        sides_, [&](Vec3d inward) { return dot(inward, ball.centre - position_) >= -ball.radius; });
  }

 private:
  Vec3d position_;
  std::array<Vec3d, 4> sides_{};
};

}  // namespace splat::blocks

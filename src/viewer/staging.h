// How a model is first shown.
#pragma once

#include <string>

#include "train/layout.h"
#include "train/orbit.h"

namespace splat::viewer {

struct Staging {
  std::string title;
  Orbit home{};
  Vec3f background{};
};

// From a camera, but upright, and looking at a point as far ahead as the scene's centre.
Orbit pose_at(const Camera& camera, const Layout& layout);

// The picture that a pose gives at this size.
Camera camera_at(const Orbit& pose, int width, int height);

}  // namespace splat::viewer

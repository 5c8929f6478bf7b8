// How a model is first shown.
#pragma once

#include <string>

#include "run/orbit.h"

namespace splat::viewer {

struct Staging {
  std::string title;
  Orbit home{};
  Vec3f background{};
  Vec3d origin{};  // For the files that are downloaded.
};

// The picture that a pose gives at this size.
Camera camera_at(const Orbit& pose, int width, int height);

}  // namespace splat::viewer

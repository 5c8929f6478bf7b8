// The bytes of a sample's point cloud.
#pragma once

#include <span>
#include <string>

#include "camera/image.h"

namespace splat::sample {

struct CloudPoint {
  Vec3f position;
  Rgba8 colour;
};

std::string cloud_ply(std::span<const CloudPoint> points);

}  // namespace splat::sample

// From depth maps to a distance field.
#pragma once

#include <optional>
#include <span>

#include "camera/camera.h"
#include "camera/image.h"
#include "mesh/field.h"
#include "mesh/votes.h"

namespace splat::mesh {

struct DepthView {
  Camera camera;
  Raster<float> depths;  // As in Witness.
  int reduction = 1;     // What the photo's size was divided by.

  template <class T>
  [[nodiscard]] Witness<T> witness() const {
    return {camera.as<T>(), depths.pixels.data()};
  }
};

// The bricks near which at least two views have a surface, in order. It looks at one pixel in each
// square of `stride` a side.
std::vector<BrickKey> bricks_near(std::span<const DepthView> views, float voxel, int stride);

// On the CPU.
Field fuse(std::span<const DepthView> views, std::vector<BrickKey> keys, float voxel);

// On the calling thread's current card. It holds every depth map there.
Field fuse_on_card(std::span<const DepthView> views, std::vector<BrickKey> keys, float voxel);

}  // namespace splat::mesh

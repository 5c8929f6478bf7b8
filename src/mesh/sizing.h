// The size of a voxel, from the photos and the memory.
#pragma once

#include "mesh/depths.h"
#include "model/cell.h"

namespace splat::mesh {

// What small depth maps say of one part of a scene.
struct Survey {
  double pixel = 0;     // The median width of a photo's pixel on its surfaces. 0 if it has none.
  double bricks = 0;    // With voxels of the size that suits that pixel.
  double farthest = 0;  // Of any coordinate.
  double pixels = 0;    // In all its photos.
};

// `rules` need only say what is unwanted.
Survey survey(Engine& engine, std::span<const View> views, const Cell& cell, DepthRules rules,
              const std::function<void(size_t)>& starting);

struct Sizes {
  float voxel = 0;
  int reduction = 1;        // Of the depth maps.
  int stride = 1;           // For bricks_near.
  double widest_pixel = 0;  // As in DepthRules.
  bool is_held_by_memory = false;
};

struct Room {
  size_t bytes;
  std::optional<double> voxel;  // That was asked for. It is in the model's units, times `unit`.
  double unit = 1;
};

// Each part must fit by itself. At least one must have a surface. Throws UsageError, and names a
// size that would do, for a voxel that is too small or too large.
Sizes sizes_for(std::span<const Survey> parts, const Room& room);

}  // namespace splat::mesh

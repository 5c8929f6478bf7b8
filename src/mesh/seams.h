// Joins the fields of a scene's parts, which are fused one after another. Each brick belongs to
// the cell that holds its middle. Each cube is cut in the turn of the last cell that has a say in
// it, from bricks that earlier turns have kept. So both sides of a seam read the same distances.
#pragma once

#include <map>

#include "mesh/field.h"
#include "model/cell.h"
#include "model/mesh.h"

namespace splat::mesh {

class Seams {
 public:
  // The cells must fill space, and not overlap.
  Seams(std::vector<Cell> cells, float voxel) : cells_(std::move(cells)), voxel_(voxel) {}

  [[nodiscard]] bool owns(size_t turn, BrickKey key) const;
  // Whether a vertex of this turn's may be one of another's too.
  [[nodiscard]] bool is_shared(size_t turn, Vec3f vertex) const;
  // For each turn in order, with the bricks that it owns.
  Mesh contour(size_t turn, Field field);

 private:
  [[nodiscard]] double margin() const { return 3.0 * kBrickSide * voxel_; }
  [[nodiscard]] bool is_near_seam(size_t turn, Vec3f point) const;
  [[nodiscard]] size_t turn_of_cubes(Place brick) const;

  std::vector<Cell> cells_;
  float voxel_;
  std::map<BrickKey, Brick> rims_;
};

}  // namespace splat::mesh

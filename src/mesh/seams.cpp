#include "mesh/seams.h"

#include <algorithm>

#include "mesh/contour.h"

namespace splat::mesh {

bool Seams::owns(size_t turn, BrickKey key) const {
  return cells_[turn].holds(middle_of(place_of(key), voxel_));
}

bool Seams::is_near_seam(size_t turn, Vec3f point) const {
  return !cells_[turn].widened(-margin()).holds(point);
}

bool Seams::is_shared(size_t turn, Vec3f vertex) const {
  if (cells_.size() == 1 || !is_near_seam(turn, vertex)) return false;
  for (unsigned corner = 0; corner < 8; ++corner) {
    const Vec3f aside = 0.5F * corner_offset(corner).as<float>() - Vec3f{0.25F, 0.25F, 0.25F};
    if (turn_of_cubes(brick_at((1 / voxel_) * vertex + aside)) != turn) return true;
  }
  return false;
}

size_t Seams::turn_of_cubes(Place brick) const {
  size_t turn = 0;
  for (unsigned corner = 0; corner < 8; ++corner) {
    const Vec3f middle = middle_of(brick + corner_offset(corner), voxel_);
    const auto owner =
        std::ranges::find_if(cells_, [&](const Cell& cell) { return cell.holds(middle); });
    turn = greater<size_t>(turn, owner - cells_.begin());
  }
  return turn;
}

Mesh Seams::contour(size_t turn, Field field) {
  const Cell around = cells_[turn].widened(2 * margin());
  std::vector<const std::pair<const BrickKey, Brick>*> borrowed;
  for (const auto& rim : rims_) {
    if (around.holds(middle_of(place_of(rim.first), voxel_))) borrowed.push_back(&rim);
  }
  for (size_t i = 0; cells_.size() > 1 && i < field.keys.size(); ++i) {
    if (is_near_seam(turn, middle_of(place_of(field.keys[i]), voxel_)))
      rims_.emplace(field.keys[i], field.bricks[i]);
  }
  // Merges the two lists from their ends.
  size_t own = field.keys.size();
  field.keys.resize(own + borrowed.size());
  field.bricks.resize(field.keys.size());
  for (size_t place = field.keys.size(); !borrowed.empty();) {
    --place;
    if (own > 0 && field.keys[own - 1] > borrowed.back()->first) {
      field.keys[place] = field.keys[--own];
      field.bricks[place] = field.bricks[own];
    } else {
      std::tie(field.keys[place], field.bricks[place]) = *borrowed.back();
      borrowed.pop_back();
    }
  }
  return mesh::contour(field, [&](Place brick) {
    return !is_near_seam(turn, middle_of(brick, voxel_)) || turn_of_cubes(brick) == turn;
  });
}

}  // namespace splat::mesh

// GPS as a prior on where the cameras stand. It keeps a wide survey from bending.
#pragma once

#include "sfm/mapping/model.h"

namespace splat::sfm {

struct Anchors {
  // For each picture, where its fix lies in the model's frame. Empty if GPS is not to be trusted.
  std::vector<std::optional<Vector3d>> places;
  // Turns an offset in that frame into standard deviations of the fixes: east, north and up.
  Matrix3d deviations = Matrix3d::Zero();

  [[nodiscard]] bool has(size_t picture) const { return !places.empty() && places[picture]; }
  [[nodiscard]] Vector3d miss(size_t picture, const Pose& pose) const {
    return deviations * (pose.centre - *places[picture]);
  }
  // Whether the picture has a pose, and its fix bears that out.
  [[nodiscard]] bool confirms(size_t picture, const Model& model) const {
    return has(picture) && model.poses[picture] && miss(picture, *model.poses[picture]).norm() < 5;
  }
  // What a bowl or a saddle would take from the sum of the heights' squared misses. Chance alone
  // gives about 6.
  [[nodiscard]] double bend(const Model& model) const;
};

// By the similarity that fits most of the fixes to the cameras. They are trusted if they spread far
// wider than they miss.
Anchors anchors_of(const Model& model, std::span<const Whereabouts> whereabouts);

}  // namespace splat::sfm

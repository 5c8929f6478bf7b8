// A picture's pose from points that it shows.
#pragma once

#include "sfm/mapping/model.h"

namespace splat::sfm {

struct Landmark {
  Vector3d point;
  Vector2d pixel;
};

// Those of a picture's observations whose tracks have a point.
std::vector<Landmark> landmarks_at(const Model& model, std::span<const Place> places);

struct Resection {
  Pose pose;
  Optic optic;
  size_t inliers = 0;
  double loss = 0;  // Cauchy's, summed.
};

enum class Focal : uint8_t { held, free };

Resection refine_pose(std::span<const Landmark> landmarks, const Pose& pose, const Optic& optic,
                      Focal focal);

// RANSAC. With a free focal length, it tries the range of a zoom lens around the optic's.
Resection resect(std::span<const Landmark> landmarks, const Optic& optic, Focal focal,
                 Random random);

}  // namespace splat::sfm

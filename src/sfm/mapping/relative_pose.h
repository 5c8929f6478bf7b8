// The pose of one camera in the frame of another, from the rays of their matches.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sfm/mapping/algebra.h"

namespace splat::sfm {

struct RayPair {
  Vector3d a, b;
};

// Judges matches by one relative pose. Errors are Sampson's, as angles.
class Epipolar {
 public:
  Epipolar(const Pose& b_from_a, double limit);

  // Whether the rays meet within the limit, and not behind either camera.
  [[nodiscard]] bool admits(const RayPair& rays) const { return share_of_limit(rays) < 1; }
  // The squared error over the squared limit, and at most 1.
  [[nodiscard]] double share_of_limit(const RayPair& rays) const;

 private:
  Matrix3d a_from_b_;
  Vector3d baseline_;
  double limit_;
};

struct RelativePose {
  Pose b_from_a;  // At distance 1.
  // The inverse covariance of a turn in b's frame, if errors were of the limit's size.
  Matrix3d firmness = Matrix3d::Zero();
};

RelativePose refine_relative_pose(std::span<const RayPair> rays, const Pose& start, double limit);

// The rotation from a to b that fits best if the camera did not move.
Matrix3d refine_rotation(std::span<const RayPair> rays, Matrix3d rotation);

// The angle by which a quarter of the rays miss that rotation.
double parallax_of(std::span<const RayPair> rays, const Matrix3d& start);

// RANSAC. Empty if there are too few rays, or they are degenerate.
std::optional<RelativePose> find_relative_pose(std::span<const RayPair> rays, double limit,
                                               Random random, int most_trials = 200);

}  // namespace splat::sfm

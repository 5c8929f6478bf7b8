// Rigid motions, and the two loops that the estimators share.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "math/random.h"

namespace splat::sfm {

using Eigen::Matrix3d, Eigen::Vector2d, Eigen::Vector3d, Eigen::Vector3f;
template <int kRows, int kColumns = kRows>
using Matrix = Eigen::Matrix<double, kRows, kColumns>;
template <int kRows>
using Vector = Matrix<kRows, 1>;

inline constexpr double kDegree = std::numbers::pi / 180;

constexpr double square(double value) { return value * value; }

// Times a vector, it gives the cross product of `v` with that vector.
inline Matrix3d cross_matrix(const Vector3d& v) {
  Matrix3d matrix;
  matrix << 0, -v.z(), v.y(), v.z(), 0, -v.x(), -v.y(), v.x(), 0;
  return matrix;
}

// From and to an axis whose length is the angle.
inline Matrix3d rotation_by(const Vector3d& turn) {
  return Eigen::AngleAxisd(turn.norm(), turn.normalized()).toRotationMatrix();
}
inline Vector3d turn_of(const Matrix3d& rotation) {
  const Eigen::AngleAxisd turn(rotation);
  return turn.angle() * turn.axis();
}

struct Pose {
  Matrix3d rotation = Matrix3d::Identity();  // Camera from world.
  Vector3d centre = Vector3d::Zero();

  [[nodiscard]] Vector3d to_camera(const Vector3d& point) const {
    return rotation * (point - centre);
  }
  // A step is a turn in the camera's frame, and then a shift in the world's.
  [[nodiscard]] Pose moved(const Vector<6>& step) const {
    return {rotation_by(step.head<3>()) * rotation, centre + step.tail<3>()};
  }
  // How a point in the camera's frame changes with such a step.
  [[nodiscard]] Matrix<3, 6> derivative(const Vector3d& in_camera) const {
    Matrix<3, 6> result;
    result << -cross_matrix(in_camera), -rotation;
    return result;
  }
  // This pose in the frame of another camera.
  [[nodiscard]] Pose from(const Pose& other) const {
    return {rotation * other.rotation.transpose(), other.to_camera(centre)};
  }
};

// The Cauchy loss of a squared error, in units of its scale, and the weight that minimises it.
inline double cauchy(double squared) { return std::log(1 + squared); }
inline double cauchy_weight(double squared) { return 1 / (1 + squared); }

// Distinct numbers below `count`.
template <size_t kSize>
std::array<size_t, kSize> draw_sample(size_t count, Random random) {
  std::array<size_t, kSize> sample{};
  for (size_t taken = 0, draws = 0; taken < kSize; ++draws) {
    sample[taken] = random.at(draws).bits % count;
    if (std::count(sample.begin(), sample.begin() + taken, sample[taken]) == 0) ++taken;
  }
  return sample;
}

// After this many samples, one of them held only inliers with a chance of 99.5%.
inline double trials_for(double inlier_share, int sample_size) {
  return std::log(0.005) / std::log1p(-std::clamp(std::pow(inlier_share, sample_size), 1e-9, 0.99));
}

// Levenberg-Marquardt. `problem.try_step(damping)` gives the cost that a step would lead to, and
// `problem.accept()` takes that step. Stops once the cost falls by less than the share `tolerance`.
template <class Problem>
double minimise(Problem& problem, double cost, int steps, double tolerance) {
  double damping = 1e-5;
  for (int step = 0; step < steps && damping < 1e3; ++step) {
    const double tried = problem.try_step(damping);
    // A step that fails by much may have been too long, however little the cost rose.
    const bool has_settled = std::abs(cost - tried) <= (tried < cost ? 1 : 0.01) * tolerance * cost;
    if (tried < cost) {
      problem.accept();
      cost = tried;
      damping = std::max(damping / 10, 1e-9);
    } else {
      damping = std::max(damping * 30, 1e-5);
    }
    if (has_settled) break;
  }
  return cost;
}

}  // namespace splat::sfm

#include "sfm/mapping/resection.h"

#include "base/ranges.h"
#include "sfm/mapping/minimal.h"

namespace splat::sfm {
namespace {

constexpr double kResectionLimit = 6;  // Grains. The points are not yet adjusted to this picture.

// A step is a pose's, and then the change of the focal length's logarithm.
class PoseFit {
 public:
  PoseFit(std::span<const Landmark> landmarks, const Pose& pose, const Optic& optic, Focal focal)
      : landmarks_(landmarks), focal_(focal), now_(linearised(pose, optic)) {}

  double try_step(double damping) {
    Matrix<7> damped = now_.hessian;
    damped.diagonal().array() += damping * damped.diagonal().array() + 1e-9;
    const Vector<7> step = -damped.llt().solve(now_.gradient);
    Optic optic = now_.fit.optic;
    optic.terms[kFocal] *= std::exp(step[6]);
    tried_ = linearised(now_.fit.pose.moved(step.head<6>()), optic);
    return tried_.fit.loss;
  }
  void accept() { now_ = tried_; }
  [[nodiscard]] const Resection& result() const { return now_.fit; }

 private:
  struct State {
    Resection fit;
    Matrix<7> hessian = Matrix<7>::Zero();
    Vector<7> gradient = Vector<7>::Zero();
  };

  [[nodiscard]] State linearised(const Pose& pose, const Optic& optic) const {
    State state{{pose, optic}};
    for (const auto& [point, pixel] : landmarks_) {
      const Vector3d in_camera = pose.to_camera(point);
      Optic::Derivatives by;
      const std::optional<Vector2d> miss = optic.miss(in_camera, pixel, &by);
      const double squared = miss ? miss->squaredNorm() / square(optic.grain()) : INFINITY;
      state.fit.loss += cauchy(std::min(squared, square(2 * kResectionLimit)));
      state.fit.inliers += squared < square(kResectionLimit) ? 1 : 0;
      if (!(squared < square(2 * kResectionLimit))) continue;
      Matrix<7, 2> slope;
      slope.topRows<6>() = (by.by_point * pose.derivative(in_camera)).transpose();
      slope.row(6) = (focal_ == Focal::free ? optic.focal() : 0) * by.by_terms.col(kFocal);
      const Matrix<7, 2> weighted = cauchy_weight(squared) * slope;
      state.hessian += weighted.lazyProduct(slope.transpose());
      state.gradient += weighted * *miss;
    }
    return state;
  }

  std::span<const Landmark> landmarks_;
  Focal focal_;
  State now_, tried_;
};

Resection sample_poses(std::span<const Landmark> landmarks, const Optic& optic, Random random) {
  constexpr double kMostSamples = 500;
  const auto rays = mapped(landmarks, [&](const Landmark& each) { return optic.ray(each.pixel); });
  const double limit = square(std::cos(kResectionLimit * optic.grain_angle()));
  Resection best{.optic = optic};
  double trials = kMostSamples;
  for (int trial = 0; trial < trials; ++trial) {
    const auto [a, b, c] = draw_sample<3>(rays.size(), random.at(trial));
    for (const Pose& pose :
         three_point({rays[a], rays[b], rays[c]},
                     {landmarks[a].point, landmarks[b].point, landmarks[c].point})) {
      size_t inliers = 0;
      for (size_t i = 0; i < rays.size(); ++i) {
        const Vector3d seen = pose.to_camera(landmarks[i].point);
        const double depth = seen.dot(rays[i]);
        inliers += depth * std::abs(depth) > limit * seen.squaredNorm() ? 1 : 0;
      }
      if (inliers > best.inliers) best = {pose, optic, inliers};
    }
    const double share = static_cast<double>(best.inliers) / static_cast<double>(rays.size());
    trials = std::clamp(trials_for(share, 3), 30.0, kMostSamples);
  }
  return best;
}

}  // namespace

std::vector<Landmark> landmarks_at(const Model& model, std::span<const Place> places) {
  std::vector<Landmark> landmarks;
  for (const Place place : places) {
    const Track& track = model.tracks[place.track];
    if (track.used == 0) continue;
    landmarks.push_back({track.point, track.observations[place.observation].pixel.cast<double>()});
  }
  return landmarks;
}

Resection refine_pose(std::span<const Landmark> landmarks, const Pose& pose, const Optic& optic,
                      Focal focal) {
  PoseFit fit(landmarks, pose, optic, focal);
  minimise(fit, fit.result().loss, 15, 1e-3);
  return fit.result();
}

Resection resect(std::span<const Landmark> landmarks, const Optic& optic, Focal focal,
                 Random random) {
  constexpr double kZoomStep = 1.15;
  Resection best{.optic = optic};
  if (landmarks.size() < 4) return best;
  const int reach = focal == Focal::free ? 8 : 0;
  for (int step = -reach; step <= reach; ++step) {
    Optic tried = optic;
    tried.terms[kFocal] *= std::pow(kZoomStep, step);
    const Resection found = sample_poses(landmarks, tried, random);
    if (found.inliers > best.inliers) best = found;
  }
  return refine_pose(landmarks, best.pose, best.optic, focal);
}

}  // namespace splat::sfm

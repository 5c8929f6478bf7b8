#include "sfm/mapping/relative_pose.h"

#include "math/median.h"
#include "sfm/mapping/minimal.h"

namespace splat::sfm {
namespace {

constexpr size_t kFewestRays = 8;
// A flat scene has two solutions, so a first sample of inliers is not enough.
constexpr int kFewestTrials = 8;

// Whether the sum of Epipolar::share_of_limit() could be under `best`. Most hypotheses end here.
bool may_beat(std::span<const RayPair> rays, const Matrix3d& essential, double limit, double best) {
  const double rate = best / static_cast<double>(rays.size());
  double cost = 0;
  double allowed = 6;  // For an unlucky start.
  for (const auto& [a, b] : rays) {
    const Vector3d line = essential * a;
    const double reach = line.squaredNorm() + (essential.transpose() * b).squaredNorm();
    cost += std::min(square(b.dot(line)) / (reach * limit * limit), 1.0);
    allowed += 1.25 * rate;
    if (!(cost < std::min(allowed, best))) return false;
  }
  return true;
}

struct Scored {
  Pose pose;
  double cost = 0;
  size_t inliers = 0;
};

Scored score_pose(std::span<const RayPair> rays, const Pose& pose, double limit, double best) {
  const Epipolar epipolar(pose, limit);
  Scored scored{pose};
  for (size_t i = 0; i < rays.size() && scored.cost < best; ++i) {
    const double share = epipolar.share_of_limit(rays[i]);
    scored.cost += share;
    scored.inliers += share < 1 ? 1 : 0;
  }
  return scored;
}

// A step is a turn in a's frame, and a shift across the baseline.
class EpipolarFit {
 public:
  EpipolarFit(std::span<const RayPair> rays, const Pose& start, double limit)
      : rays_(rays), scale_(limit / 2), now_(linearised(start)) {}

  double try_step(double damping) {
    Matrix<5> damped = now_.hessian;
    damped.diagonal().array() += damping * damped.diagonal().array() + 1e-3;
    const Vector<5> step = -damped.llt().solve(now_.gradient);
    tried_ = linearised({now_.pose.rotation * rotation_by(step.head<3>()).transpose(),
                         (now_.pose.centre + now_.across * step.tail<2>()).normalized()});
    return tried_.cost;
  }
  void accept() { now_ = tried_; }

  [[nodiscard]] double cost() const { return now_.cost; }
  [[nodiscard]] RelativePose result() const {
    const Matrix<5>& h = now_.hessian;
    const Matrix<2> shift = h.bottomRightCorner<2, 2>() + Matrix<2>::Identity();
    const Matrix3d turn = h.topLeftCorner<3, 3>() -
                          h.topRightCorner<3, 2>() * shift.inverse() * h.bottomLeftCorner<2, 3>();
    return {now_.pose, 4 * now_.pose.rotation * turn * now_.pose.rotation.transpose()};
  }

 private:
  struct State {
    Pose pose;
    Matrix<3, 2> across;
    double cost = 0;
    Matrix<5> hessian = Matrix<5>::Zero();
    Vector<5> gradient = Vector<5>::Zero();
  };

  // Geman-McClure's loss, by which outliers have no pull.
  [[nodiscard]] State linearised(const Pose& pose) const {
    State state{pose};
    const Vector3d& c = pose.centre;
    state.across.col(0) = c.unitOrthogonal();
    state.across.col(1) = c.cross(state.across.col(0));
    for (const RayPair& rays : rays_) {
      const Vector3d& a = rays.a;
      const Vector3d b = pose.rotation.transpose() * rays.b;
      const Vector3d normal = c.cross(a);
      const double ca = c.dot(a);
      const double cb = c.dot(b);
      const double reach = std::max(2 - ca * ca - cb * cb, 1e-6);
      const double unit = 1 / (std::sqrt(reach) * scale_);
      const double error = b.dot(normal) * unit;
      const double pull = error / reach;
      Vector<5> slope;
      slope << b.cross(unit * normal + pull * cb * c),
          state.across.transpose() * (unit * a.cross(b) + pull * (ca * a + cb * b));
      const double weight = cauchy_weight(error * error);
      state.cost += 1 - weight;
      state.hessian += (weight * weight * slope) * slope.transpose();
      state.gradient += weight * weight * error * slope;
    }
    return state;
  }

  std::span<const RayPair> rays_;
  double scale_;
  State now_, tried_;
};

}  // namespace

Epipolar::Epipolar(const Pose& b_from_a, double limit)
    : a_from_b_(b_from_a.rotation.transpose()),
      baseline_(b_from_a.centre.normalized()),
      limit_(limit) {}

double Epipolar::share_of_limit(const RayPair& rays) const {
  const Vector3d& a = rays.a;
  const Vector3d b = a_from_b_ * rays.b;
  const double ca = baseline_.dot(a);
  const double cb = baseline_.dot(b);
  const double ab = a.dot(b);
  // Rays that part still show a far point, if they are close to parallel.
  const bool meet = ca > ab * cb && ab * ca > cb;
  const double squared =
      meet ? square(b.dot(baseline_.cross(a))) / std::max(2 - ca * ca - cb * cb, 1e-12) : 1 - ab;
  return std::min(squared / (limit_ * limit_), 1.0);
}

RelativePose refine_relative_pose(std::span<const RayPair> rays, const Pose& start, double limit) {
  EpipolarFit fit(rays, start, limit);
  minimise(fit, fit.cost(), 10, 1e-3);
  return fit.result();
}

// The least sum of distances, by reweighting.
Matrix3d refine_rotation(std::span<const RayPair> rays, Matrix3d rotation) {
  for (int step = 0; step < 6; ++step) {
    Matrix3d hessian = 1e-9 * Matrix3d::Identity();
    Vector3d right = Vector3d::Zero();
    for (const auto& [a, b] : rays) {
      const Vector3d turned = rotation * a;
      const double weight = 1 / ((turned - b).norm() + 1e-4);
      hessian += weight * (Matrix3d::Identity() - turned * turned.transpose());
      right += weight * turned.cross(b);
    }
    rotation = rotation_by(hessian.inverse() * right) * rotation;
  }
  return rotation;
}

double parallax_of(std::span<const RayPair> rays, const Matrix3d& start) {
  const Matrix3d turn = refine_rotation(rays, start);
  return quantile_of(rays, 0.75,
                     [&](const RayPair& both) { return (turn * both.a - both.b).norm(); });
}

std::optional<RelativePose> find_relative_pose(std::span<const RayPair> rays, double limit,
                                               Random random, int most_trials) {
  if (rays.size() < kFewestRays) return std::nullopt;
  const auto count = static_cast<double>(rays.size());
  Scored best{.cost = count};
  double trials = most_trials;
  for (int trial = 0; trial < trials; ++trial) {
    std::array<Vector3d, 5> a;
    std::array<Vector3d, 5> b;
    const auto sample = draw_sample<5>(rays.size(), random.at(trial));
    for (size_t i = 0; i < 5; ++i)
      std::tie(a[i], b[i]) = std::tie(rays[sample[i]].a, rays[sample[i]].b);
    for (const Matrix3d& essential : five_point(a, b)) {
      if (!may_beat(rays, essential, limit, best.cost)) continue;
      for (const Pose& pose : poses_of(essential)) {
        const Epipolar epipolar(pose, limit);
        if (!std::ranges::all_of(sample, [&](size_t i) { return epipolar.admits(rays[i]); }))
          continue;
        const Scored scored = score_pose(rays, pose, limit, best.cost);
        if (scored.cost < best.cost) best = scored;
      }
    }
    trials = std::clamp<double>(trials_for(static_cast<double>(best.inliers) / count, 5),
                                kFewestTrials, most_trials);
  }
  if (best.inliers < kFewestRays) return std::nullopt;
  RelativePose refined = refine_relative_pose(rays, best.pose, limit);
  // The error is the same for both signs of the baseline.
  const Pose mirrored{refined.b_from_a.rotation, -refined.b_from_a.centre};
  if (score_pose(rays, mirrored, limit, count).cost <
      score_pose(rays, refined.b_from_a, limit, count).cost) {
    refined.b_from_a = mirrored;
  }
  return refined;
}

}  // namespace splat::sfm

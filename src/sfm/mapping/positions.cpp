#include "sfm/mapping/positions.h"

#include <numeric>

#include "sfm/mapping/schur.h"
#include "sfm/mapping/tracks.h"

namespace splat::sfm {
namespace {

constexpr size_t kTracksForPositions = 96;

// What one ray asks of the offset from its camera to its point.
struct Pull {
  double cost;
  Vector3d gradient;
  Matrix3d hessian;
};

// The distance from the part of the ray that lies beyond 1. That is convex, so the start does not
// matter, and the model cannot shrink to nothing.
Pull convex_pull(const Vector3d& offset, const Vector3d& ray, double scale) {
  const double depth = offset.dot(ray);
  const Vector3d miss = offset - std::max(depth, 1.0) * ray;
  const double distance = std::sqrt(miss.squaredNorm() + scale * scale);
  Matrix3d hessian = Matrix3d::Identity();
  if (depth > 1) hessian -= (1 - 1e-6) * ray * ray.transpose();
  return {distance, miss / distance, hessian / distance};
}

// The angle from the ray, which favours neither near nor far points.
Pull angular_pull(const Vector3d& offset, const Vector3d& ray, double scale) {
  const double inverse = 1 / std::max(offset.norm(), 1e-6);
  const Vector3d direction = inverse * offset;
  const double squared = (direction - ray).squaredNorm() / (scale * scale);
  const double weight = cauchy_weight(squared) * inverse;
  const Matrix3d across = Matrix3d::Identity() - direction * direction.transpose();
  return {cauchy(squared), -weight * (across * ray), weight * inverse * across};
}

class Positioning {
 public:
  using Law = Pull (*)(const Vector3d&, const Vector3d&, double);

  Positioning(const Model& model, std::span<const uint32_t> tracks)
      : schur_(ties_of(model, tracks)),
        now_{std::vector(model.poses.size(), Vector3d(0, 0, 0)),
             std::vector(tracks.size(), Vector3d(0, 0, 0))},
        tried_(now_),
        rays_(tracks.size()),
        seen_by_(model.poses.size()) {
    parallel_each(tracks.size(), 64, [&](size_t point) {
      for (const Observation& seen : model.tracks[tracks[point]].observations) {
        if (!seen.is_used) continue;
        rays_[point].emplace_back(model.poses[seen.picture]->rotation.transpose() *
                                  model.ray(seen));
      }
    });
    for (uint32_t point = 0; point < tracks.size(); ++point) {
      uint32_t index = 0;
      for (const uint32_t picture : schur_.blocks_of(point))
        seen_by_[picture].push_back({point, index++});
    }
  }

  void settle(Law law, double scale, int steps, double tolerance) {
    law_ = law;
    scale_ = scale;
    minimise(*this, cost_of(now_), steps, tolerance);
  }

  // Rays change sides of the limit along a step, so where the whole is too long a part may do.
  double try_step(double damping) {
    const double before = linearise(law_ == convex_pull ? 1e-7 : damping);
    const std::vector<Vector3d>& steps = schur_.solve();
    std::vector<Vector3d> point_steps(rays_.size());
    parallel_each(rays_.size(), 64, [&](size_t i) { point_steps[i] = schur_.point_step(i); });
    double cost = 0;
    for (const double length : {1.0, 0.4, 0.1}) {
      for (size_t i = 0; i < steps.size(); ++i)
        tried_.centres[i] = now_.centres[i] + length * steps[i];
      parallel_each(rays_.size(), 64, [&](size_t i) {
        tried_.points[i] = now_.points[i] + length * point_steps[i];
        const double moved = point_cost(tried_.centres, tried_.points[i], i);
        if (point_cost(tried_.centres, now_.points[i], i) < moved)
          tried_.points[i] = now_.points[i];
      });
      cost = cost_of(tried_);
      if (cost < before) break;
    }
    return cost;
  }
  void accept() { std::swap(now_, tried_); }

  [[nodiscard]] const Vector3d& centre(size_t picture) const { return now_.centres[picture]; }

 private:
  struct Layout {
    std::vector<Vector3d> centres, points;
  };

  static Ties ties_of(const Model& model, std::span<const uint32_t> tracks) {
    Ties ties{model.poses.size()};
    for (const uint32_t track : tracks) {
      for (const Observation& seen : model.tracks[track].observations) {
        if (seen.is_used) ties.blocks.push_back(seen.picture);
      }
      ties.end_point();
    }
    return ties;
  }

  [[nodiscard]] double point_cost(const std::vector<Vector3d>& centres, const Vector3d& at,
                                  size_t point) const {
    double cost = 0;
    const Vector3d* ray = rays_[point].data();
    for (const uint32_t picture : schur_.blocks_of(point))
      cost += law_(at - centres[picture], *ray++, scale_).cost;
    return cost;
  }

  [[nodiscard]] double cost_of(const Layout& layout) const {
    std::vector<double> costs(rays_.size());
    parallel_each(costs.size(), 64,
                  [&](size_t i) { costs[i] = point_cost(layout.centres, layout.points[i], i); });
    return std::reduce(costs.begin(), costs.end());
  }

  [[nodiscard]] Pull pull_of(size_t point, size_t index) const {
    return law_(now_.points[point] - now_.centres[schur_.blocks_of(point)[index]],
                rays_[point][index], scale_);
  }

  double linearise(double damping) {
    std::vector<double> costs(rays_.size());
    parallel_each(rays_.size(), 64, [&](size_t point) {
      Pull sum{0, Vector3d::Zero(), Matrix3d::Zero()};
      for (size_t i = 0; i < rays_[point].size(); ++i) {
        const Pull pull = pull_of(point, i);
        sum = {sum.cost + pull.cost, sum.gradient + pull.gradient, sum.hessian + pull.hessian};
        schur_.couplings(point)[i] = -pull.hessian;
      }
      schur_.set_point(point, sum.hessian, sum.gradient, damping);
      costs[point] = sum.cost;
    });
    parallel_each(seen_by_.size(), [&](size_t picture) {
      BlockSystem<3>& system = schur_.begin_row(picture);
      system.motions(picture).col(3) = now_.centres[picture];  // A change of scale.
      Matrix3d& hessian = system.blocks(picture).back();
      Vector3d gradient = Vector3d::Zero();
      for (const auto [point, index] : seen_by_[picture]) {
        const Pull pull = pull_of(point, index);
        hessian += pull.hessian;
        gradient -= pull.gradient;
      }
      schur_.finish_row(picture, gradient, damping);
    });
    return std::reduce(costs.begin(), costs.end());
  }

  Schur<3> schur_;
  Layout now_, tried_;
  std::vector<std::vector<Vector3d>> rays_;  // In the world, for each point's blocks.
  std::vector<std::vector<Place>> seen_by_;
  Law law_ = convex_pull;
  double scale_ = 1;
};

void use_observations(Model& model, bool of_posed) {
  parallel_each(model.tracks.size(), 256, [&](size_t i) {
    Track& track = model.tracks[i];
    track.used = 0;
    for (Observation& seen : track.observations) {
      seen.is_used = of_posed && model.poses[seen.picture];
      track.used += seen.is_used ? 1 : 0;
    }
  });
}

}  // namespace

void find_positions(Model& model, const Tick& tick) {
  use_observations(model, true);
  Positioning problem(model, choose_tracks(model, kTracksForPositions));
  use_observations(model, false);
  problem.settle(convex_pull, 0.1, 5, 0);
  tick(0.3);
  problem.settle(convex_pull, 0.01, 20, 5e-3);
  tick(0.7);
  problem.settle(angular_pull, 1 * kDegree, 10, 1e-2);
  for (size_t i = 0; i < model.poses.size(); ++i) {
    if (model.poses[i]) model.poses[i]->centre = problem.centre(i);
  }
}

}  // namespace splat::sfm

#include "sfm/mapping/adjustment.h"

#include <numeric>
#include <utility>

#include "sfm/mapping/schur.h"

namespace splat::sfm {
namespace {

constexpr uint32_t kHeld = UINT32_MAX;
constexpr double kBehind = 10;  // The loss of a point behind its camera.

// The scale of an anchor's Cauchy loss, in standard deviations. Neighbouring fixes err alike, so
// each says less than it seems to.
constexpr double kAnchorScale = 2;

// The steps of a pose when the world shifts, turns and grows.
BlockSystem<6>::Motions similarity_steps(const Pose& pose) {
  BlockSystem<6>::Motions steps = BlockSystem<6>::Motions::Zero();
  steps.block<3, 3>(3, 0).setIdentity();
  steps.block<3, 3>(0, 3) = -pose.rotation;
  steps.block<3, 3>(3, 3) = -cross_matrix(pose.centre);
  steps.block<3, 1>(3, 6) = pose.centre;
  return steps;
}

// How firmly each term is drawn to its expected value. Errors that no lens explains, as of a
// rolling shutter, do not average out, so this grows with the observations.
Vector<6> stiffness_of(const Optic& optic, double observations) {
  Vector<6> spread;
  const bool is_fisheye = optic.projection == Projection::kFisheye;
  const double centre = (optic.is_cropped ? 0.3 : 0.01) * optic.side();
  spread << (optic.is_focal_known ? 0.02 : 0.3) * optic.expected[kFocal], 0.3, 0.3, centre, centre,
      is_fisheye ? 0.1 : 0.002;
  return (1 + 1e-4 * observations) * spread.cwiseAbs2().cwiseInverse();
}

// Lenses that may change are the first blocks of unknowns, and moving pictures the rest.
class Bundle {
 public:
  Bundle(Model& model, std::span<const uint32_t> tracks, const Adjustment& how,
         const std::function<void()>& after_step)
      : model_(model),
        tracks_(tracks),
        how_(how),
        after_step_(after_step),
        seen_by_(model.poses.size()),
        optic_blocks_(model.optics.size(), kHeld),
        pose_blocks_(model.poses.size(), kHeld),
        stiffness_(model.optics.size(), Vector<6>::Zero()),
        schur_(tie()),
        costs_(tracks.size()),
        tried_costs_(tracks.size()),
        points_(tracks.size()) {
    schur_.set_apart(optic_blocks_.size() - std::ranges::count(optic_blocks_, kHeld));
  }

  double run() {
    parallel_each(tracks_.size(), 64, [&](size_t i) {
      costs_[i] = track_cost(model_.optics, model_.poses, track(i), track(i).point);
    });
    straighten(
        minimise(*this, total(model_.optics, model_.poses, costs_), how_.steps, how_.tolerance));
    return std::reduce(costs_.begin(), costs_.end()) / std::max(observations_, 1.0);
  }

  double try_step(double damping) {
    parallel_each(tracks_.size(), 32, [&](size_t i) { linearise_point(i, damping); });
    linearise_cameras(damping);
    const std::vector<Vector<6>>& steps = schur_.solve();
    optics_ = model_.optics;
    poses_ = model_.poses;
    for (size_t i = 0; i < optics_.size(); ++i) {
      if (optic_blocks_[i] == kHeld) continue;
      const double* step = steps[optic_blocks_[i]].data();
      for (const Term term : how_.lens_terms) optics_[i].terms[term] += *step++;
    }
    for (size_t i = 0; i < poses_.size(); ++i) {
      if (pose_blocks_[i] != kHeld) poses_[i] = poses_[i]->moved(steps[pose_blocks_[i]]);
    }
    parallel_each(tracks_.size(), 64, [&](size_t i) { try_point(i); });
    if (after_step_) after_step_();
    const auto is_sound = [](const Optic& optic) { return optic.focal() > 0.05 * optic.side(); };
    const auto is_finite = [](const Vector<6>& step) { return step.allFinite(); };
    return std::ranges::all_of(optics_, is_sound) && std::ranges::all_of(steps, is_finite)
               ? total(optics_, poses_, tried_costs_)
               : INFINITY;
  }

  void accept() {
    model_.optics = optics_;
    model_.poses = poses_;
    std::swap(costs_, tried_costs_);
    parallel_each(tracks_.size(), 1024, [&](size_t i) { track(i).point = points_[i]; });
  }

 private:
  // One observation, with the root of its weight in all.
  struct Linear {
    Vector2d miss;
    Matrix<3, 2> by_point;
    Matrix<6, 2> by_pose, by_optic;
  };
  struct Seen {
    const Vector3d* point;
    Observation observation;
  };

  [[nodiscard]] Track& track(size_t i) const { return model_.tracks[tracks_[i]]; }

  // A bend that a leap hardly lessens is the fixes' own drift.
  void straighten(double cost) {
    constexpr double kBeyondChance = 25;
    double last = INFINITY;
    while (true) {
      const double bend = how_.anchors.bend(model_);
      if (!(bend > kBeyondChance && bend < 0.6 * last) || !leap(cost)) return;
      last = bend;
    }
  }

  // A wide model bends so easily that damping outweighs its anchors. An undamped step straightens
  // it, but also stretches it, so it is judged only after damped ones have mended that. Gives
  // whether the cost fell; otherwise nothing has changed.
  bool leap(double& cost) {
    const auto before = std::tuple(model_.optics, model_.poses, costs_);
    std::vector<Vector3d> points(tracks_.size());
    for (size_t i = 0; i < points.size(); ++i) points[i] = track(i).point;
    const double landed = try_step(1e-9);
    if (!std::isfinite(landed)) return false;
    accept();
    const double mended = minimise(*this, landed, 4, 1e-3);
    if (mended < cost) {
      cost = mended;
      return true;
    }
    std::tie(optics_, poses_, tried_costs_) = before;
    points_ = std::move(points);
    accept();
    return false;
  }

  size_t number_blocks() {
    std::vector<double> counts(model_.optics.size());
    for (size_t i = 0; i < tracks_.size(); ++i) {
      for (const Observation& seen : track(i).observations) {
        if (!seen.is_used) continue;
        seen_by_[seen.picture].push_back({&track(i).point, seen});
        ++counts[model_.optic_of[seen.picture]];
      }
    }
    observations_ = std::reduce(counts.begin(), counts.end());
    uint32_t blocks = 0;
    for (size_t i = 0; i < counts.size(); ++i) {
      const Optic& optic = model_.optics[i];
      if (how_.lens_terms.empty() || counts[i] == 0 ||
          optic.projection == Projection::kEquirectangular)
        continue;
      optic_blocks_[i] = blocks++;
      stiffness_[i] = stiffness_of(optic, counts[i]);
    }
    for (size_t i = 0; i < seen_by_.size(); ++i) {
      if (!seen_by_[i].empty() && (how_.moving.empty() || how_.moving[i]))
        pose_blocks_[i] = blocks++;
    }
    return blocks;
  }

  Ties tie() {
    Ties ties{number_blocks()};
    for (size_t i = 0; i < tracks_.size(); ++i) {
      const auto first = static_cast<ptrdiff_t>(ties.blocks.size());
      for (const Observation& seen : track(i).observations) {
        if (!seen.is_used) continue;
        if (pose_blocks_[seen.picture] != kHeld) ties.blocks.push_back(pose_blocks_[seen.picture]);
        const uint32_t block = optic_blocks_[model_.optic_of[seen.picture]];
        if (block == kHeld) continue;
        const auto place = std::lower_bound(ties.blocks.begin() + first, ties.blocks.end(), block);
        if (place == ties.blocks.end() || *place != block) ties.blocks.insert(place, block);
      }
      ties.end_point();
    }
    return ties;
  }

  [[nodiscard]] double track_cost(std::span<const Optic> optics,
                                  std::span<const std::optional<Pose>> poses, const Track& track,
                                  const Vector3d& point) const {
    double cost = 0;
    double product = 1;  // A sum of logarithms is the logarithm of a product.
    for (const Observation& seen : track.observations) {
      if (!seen.is_used) continue;
      const auto miss = optics[model_.optic_of[seen.picture]].miss(
          poses[seen.picture]->to_camera(point), seen.pixel.cast<double>());
      if (miss) {
        product *= 1 + miss->squaredNorm() * square(seen.weight / how_.scale);
      } else {
        cost += kBehind;
      }
      if (product > 1e100) cost += std::log(std::exchange(product, 1));
    }
    return cost + std::log(product);
  }

  [[nodiscard]] double total(std::span<const Optic> optics,
                             std::span<const std::optional<Pose>> poses,
                             std::span<const double> costs) const {
    double sum = std::reduce(costs.begin(), costs.end());
    for (size_t i = 0; i < optics.size(); ++i) {
      sum += stiffness_[i].dot((optics[i].terms - optics[i].expected).cwiseAbs2());
    }
    for (size_t i = 0; i < poses.size(); ++i) {
      if (pose_blocks_[i] != kHeld && how_.anchors.has(i))
        sum += cauchy((how_.anchors.miss(i, *poses[i]) / kAnchorScale).squaredNorm());
    }
    return sum;
  }

  [[nodiscard]] Linear linearised(const Vector3d& point, const Observation& seen) const {
    const Pose& pose = *model_.poses[seen.picture];
    const Vector3d in_camera = pose.to_camera(point);
    Optic::Derivatives by;
    const auto miss = model_.optic(seen.picture).miss(in_camera, seen.pixel.cast<double>(), &by);
    if (!miss)
      return {Vector2d::Zero(), Matrix<3, 2>::Zero(), Matrix<6, 2>::Zero(), Matrix<6, 2>::Zero()};
    const double unit = seen.weight / how_.scale;
    const double root = unit * std::sqrt(cauchy_weight(miss->squaredNorm() * unit * unit));
    const Matrix<3, 2> by_camera = root * by.by_point.transpose();
    Linear linear{root * *miss, pose.rotation.transpose() * by_camera};
    linear.by_pose.topRows<3>() = cross_matrix(in_camera) * by_camera;
    linear.by_pose.bottomRows<3>() = -linear.by_point;
    linear.by_optic.setZero();
    int row = 0;
    for (const Term term : how_.lens_terms)
      linear.by_optic.row(row++) = root * by.by_terms.col(term);
    return linear;
  }

  void linearise_point(size_t i, double damping) {
    const std::span<const uint32_t> blocks = schur_.blocks_of(i);
    Schur<6>::Coupling* couplings = schur_.couplings(i);
    std::fill_n(couplings, blocks.size(), Schur<6>::Coupling::Zero());
    const auto coupling = [&](uint32_t block) -> Schur<6>::Coupling& {
      return couplings[std::ranges::lower_bound(blocks, block) - blocks.begin()];
    };
    Matrix3d hessian = Matrix3d::Zero();
    Vector3d gradient = Vector3d::Zero();
    for (const Observation& seen : track(i).observations) {
      if (!seen.is_used) continue;
      const Linear linear = linearised(track(i).point, seen);
      const Matrix<2, 3> by_point = linear.by_point.transpose();
      hessian.noalias() += linear.by_point * by_point;
      gradient.noalias() += linear.by_point * linear.miss;
      const uint32_t pose = pose_blocks_[seen.picture];
      const uint32_t optic = optic_blocks_[model_.optic_of[seen.picture]];
      if (pose != kHeld) coupling(pose).noalias() = linear.by_pose * by_point;
      if (optic != kHeld) coupling(optic).noalias() += linear.by_optic * by_point;
    }
    schur_.set_point(i, hessian, gradient, damping);
  }

  struct Sums {
    Matrix<6> hessian = Matrix<6>::Zero();
    Vector<6> gradient = Vector<6>::Zero();

    void add(const Matrix<6, 2>& slope, const Vector2d& miss) {
      hessian.noalias() += slope * slope.transpose();
      gradient.noalias() += slope * miss;
    }
  };

  // Does the picture's row, and gives its part of its lens's.
  Sums linearise_picture(size_t picture, double damping) {
    const uint32_t row = pose_blocks_[picture];
    const uint32_t optic_row = optic_blocks_[model_.optic_of[picture]];
    Sums pose;
    Sums optic;
    if (row == kHeld && optic_row == kHeld) return optic;
    Matrix<6> mixed = Matrix<6>::Zero();
    for (const auto& [point, seen] : seen_by_[picture]) {
      const Linear linear = linearised(*point, seen);
      pose.add(linear.by_pose, linear.miss);
      if (optic_row == kHeld) continue;
      optic.add(linear.by_optic, linear.miss);
      mixed.noalias() += linear.by_pose * linear.by_optic.transpose();
    }
    if (row == kHeld) return optic;
    if (how_.anchors.has(picture)) {
      const Vector3d miss = how_.anchors.miss(picture, *model_.poses[picture]) / kAnchorScale;
      const Matrix3d slope = how_.anchors.deviations / kAnchorScale;
      const Matrix3d weighted = cauchy_weight(miss.squaredNorm()) * slope.transpose();
      pose.hessian.bottomRightCorner<3, 3>() += weighted * slope;
      pose.gradient.tail<3>() += weighted * miss;
    }
    BlockSystem<6>& system = schur_.begin_row(row);
    system.motions(row) = similarity_steps(*model_.poses[picture]);
    system.blocks(row).back() = pose.hessian;
    if (optic_row != kHeld) system.at(row, optic_row) = mixed;
    schur_.finish_row(row, pose.gradient, damping);
    return optic;
  }

  void linearise_cameras(double damping) {
    std::vector<Sums> parts(seen_by_.size());
    parallel_each(parts.size(), [&](size_t i) { parts[i] = linearise_picture(i, damping); });
    std::vector<Sums> sums(model_.optics.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      sums[model_.optic_of[i]].hessian += parts[i].hessian;
      sums[model_.optic_of[i]].gradient += parts[i].gradient;
    }
    parallel_each(sums.size(), [&](size_t i) {
      const uint32_t row = optic_blocks_[i];
      if (row == kHeld) return;
      const Optic& optic = model_.optics[i];
      int place = 0;
      for (const Term term : how_.lens_terms) {
        sums[i].hessian(place, place) += stiffness_[i][term];
        sums[i].gradient[place++] +=
            stiffness_[i][term] * (optic.terms[term] - optic.expected[term]);
      }
      schur_.begin_row(row).blocks(row).back() = sums[i].hessian;
      schur_.finish_row(row, sums[i].gradient, damping);
    });
  }

  // One step for the point alone, seen from the tried cameras.
  [[nodiscard]] Vector3d refitted(const Track& track, const Vector3d& point) const {
    Matrix3d hessian = Matrix3d::Zero();
    Vector3d gradient = Vector3d::Zero();
    for (const Observation& seen : track.observations) {
      if (!seen.is_used) continue;
      const Pose& pose = *poses_[seen.picture];
      Optic::Derivatives by;
      const auto miss = optics_[model_.optic_of[seen.picture]].miss(pose.to_camera(point),
                                                                    seen.pixel.cast<double>(), &by);
      if (!miss) continue;
      const double unit = square(seen.weight / how_.scale);
      const Matrix<2, 3> slope = by.by_point * pose.rotation;
      const Matrix<3, 2> weighted =
          unit * cauchy_weight(unit * miss->squaredNorm()) * slope.transpose();
      hessian.noalias() += weighted * slope;
      gradient.noalias() += weighted * *miss;
    }
    hessian.diagonal().array() += 1e-7 * hessian.trace();
    return point - hessian.inverse() * gradient;
  }

  // A long step bends a point's path. Were it left off its rays, the whole step would be refused.
  void try_point(size_t i) {
    points_[i] = track(i).point + schur_.point_step(i);
    tried_costs_[i] = track_cost(optics_, poses_, track(i), points_[i]);
    const auto consider = [&](const Vector3d& point) {
      const double cost = track_cost(optics_, poses_, track(i), point);
      if (cost < tried_costs_[i]) std::tie(points_[i], tried_costs_[i]) = std::tie(point, cost);
    };
    if (tried_costs_[i] > 1.2 * costs_[i] + 0.1) consider(track(i).point);
    for (int step = 0; step < 2 && tried_costs_[i] > 1.02 * costs_[i] + 0.01; ++step) {
      consider(refitted(track(i), points_[i]));
    }
  }

  Model& model_;
  std::span<const uint32_t> tracks_;
  const Adjustment& how_;
  const std::function<void()>& after_step_;
  double observations_ = 0;
  std::vector<std::vector<Seen>> seen_by_;
  std::vector<uint32_t> optic_blocks_, pose_blocks_;
  std::vector<Vector<6>> stiffness_;
  Schur<6> schur_;
  std::vector<double> costs_;  // For each track.
  // The step that was tried last.
  std::vector<double> tried_costs_;
  std::vector<Vector3d> points_;
  std::vector<Optic> optics_;
  std::vector<std::optional<Pose>> poses_;
};

}  // namespace

double adjust(Model& model, std::span<const uint32_t> tracks, const Adjustment& how,
              const std::function<void()>& after_step) {
  return Bundle(model, tracks, how, after_step).run();
}

}  // namespace splat::sfm

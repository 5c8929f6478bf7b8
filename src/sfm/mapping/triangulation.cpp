#include "sfm/mapping/triangulation.h"

#include "base/parallel.h"

namespace splat::sfm {
namespace {

// Far points still fix rotations, so this is low. Those that are written out need more.
constexpr double kLeastParallax = 0.3 * kDegree;

struct Sight {
  Vector3d centre, direction;
  double limit;  // An angle.
  Observation* observation;

  // The squared error over the squared limit, and at most 1.
  [[nodiscard]] double share_of_limit(const Vector3d& point) const {
    const Vector3d offset = point - centre;
    const double depth = offset.dot(direction);
    const double share = (offset.squaredNorm() - depth * depth) / square(depth * limit);
    return depth > 0 && share < 1 ? share : 1;
  }
};

// The least sum of squared distances from the rays, each with its weight.
template <class Weight>
Vector3d nearest_to(std::span<const Sight> sights, const Weight& weight_of) {
  Matrix3d sum = Matrix3d::Zero();
  Vector3d right = Vector3d::Zero();
  for (const Sight& sight : sights) {
    const Matrix3d across =
        weight_of(sight) * (Matrix3d::Identity() - sight.direction * sight.direction.transpose());
    sum += across;
    right += across * (sight.centre - sights[0].centre);
  }
  return sights[0].centre + sum.inverse() * right;
}

Vector3d likeliest_point(std::span<const Sight> sights, const Track& track) {
  constexpr size_t kTrials = 12;
  Vector3d best = Vector3d::Constant(NAN);
  auto least = static_cast<double>(sights.size());
  // Gives whether all agree.
  const auto consider = [&](const Vector3d& point) {
    double cost = 0;
    double worst = 0;
    for (const Sight& sight : sights) {
      const double share = sight.share_of_limit(point);
      cost += share;
      worst = std::max(worst, share);
    }
    if (cost < least) std::tie(best, least) = std::tie(point, cost);
    return worst < 1;
  };
  const auto alike = [](const Sight&) { return 1.0; };
  if (track.used > 0 && consider(track.point)) return best;
  if (consider(nearest_to(sights, alike)) || sights.size() == 2) return best;
  for (size_t trial = 0; trial < std::min(kTrials, 2 * sights.size() - 2); ++trial) {
    const auto [a, b] = draw_sample<2>(sights.size(), Random{trial});
    consider(nearest_to(std::array{sights[a], sights[b]}, alike));
  }
  return best;
}

// Gauss-Newton on the inliers' angles. Nearest distances would draw the point to the cameras.
Vector3d refined_point(std::span<const Sight> sights, const Vector3d& point) {
  Matrix3d hessian = Matrix3d::Zero();
  Vector3d right = Vector3d::Zero();
  for (const Sight& sight : sights) {
    const double share = sight.share_of_limit(point);
    if (share == 1) continue;
    const double distance = (point - sight.centre).norm();
    const Vector3d toward = (point - sight.centre) / distance;
    const Matrix3d across = Matrix3d::Identity() - toward * toward.transpose();
    const double weight = square(sight.observation->weight) * cauchy_weight(4 * share) / distance;
    hessian += weight / distance * across;
    right += weight * (across * sight.direction);
  }
  hessian.diagonal().array() += 1e-6 * hessian.trace();
  return point + hessian.inverse() * right;
}

double widest_angle(std::span<const Sight> sights, const Vector3d& point) {
  Vector3d from = (point - sights[0].centre).normalized();
  double widest = 0;
  for (int sweep = 0; sweep < 2; ++sweep) {
    Vector3d farthest = from;
    for (const Sight& sight : sights) {
      const Vector3d toward = (point - sight.centre).normalized();
      const double chord = (toward - from).squaredNorm();
      if (chord > widest) std::tie(widest, farthest) = std::tie(chord, toward);
    }
    from = farthest;
  }
  return std::sqrt(widest);
}

}  // namespace

void triangulate(const Model& model, double limit, Track& track) {
  thread_local std::vector<Sight> scratch;
  std::vector<Sight>& sights = scratch;
  sights.clear();
  for (Observation& seen : track.observations) {
    seen.is_used = false;
    const std::optional<Pose>& pose = model.poses[seen.picture];
    if (!pose) continue;
    sights.push_back({pose->centre, pose->rotation.transpose() * model.ray(seen),
                      limit * model.optic(seen.picture).grain_angle(), &seen});
  }
  if (sights.size() >= 2) {
    track.point = refined_point(sights, likeliest_point(sights, track));
    std::erase_if(sights,
                  [&](const Sight& sight) { return sight.share_of_limit(track.point) == 1; });
  }
  track.parallax = sights.size() < 2 ? 0 : static_cast<float>(widest_angle(sights, track.point));
  if (track.parallax < kLeastParallax) sights.clear();
  track.used = sights.size();
  for (const Sight& sight : sights) sight.observation->is_used = true;
}

void triangulate_all(Model& model, double limit) {
  parallel_each(model.tracks.size(), 64,
                [&](size_t i) { triangulate(model, limit, model.tracks[i]); });
}

void split_tracks(Model& model, double limit) {
  constexpr uint32_t kFewest = 3;  // Two strays may agree by chance.
  std::vector<Track> rests(model.tracks.size());
  parallel_each(rests.size(), 64, [&](size_t i) {
    Track& track = model.tracks[i];
    if (track.used == 0 || track.observations.size() < track.used + kFewest) return;
    const auto is_stray = [&](const Observation& seen) {
      return !seen.is_used && model.poses[seen.picture];
    };
    std::ranges::copy_if(track.observations, std::back_inserter(rests[i].observations), is_stray);
    triangulate(model, limit, rests[i]);
    if (rests[i].used >= kFewest) std::erase_if(track.observations, is_stray);
  });
  for (Track& rest : rests) {
    if (rest.used >= kFewest) model.tracks.push_back(std::move(rest));
  }
}

}  // namespace splat::sfm

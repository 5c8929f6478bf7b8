#include "sfm/mapping/anchors.h"

#include "math/median.h"

namespace splat::sfm {
namespace {

constexpr size_t kFewestAnchors = 20;
// In metres. A receiver's errors drift slowly, so they can seem smaller than they are.
constexpr double kLeastDeviation = 1;
// The fixes' median distance from their middle, in standard deviations.
constexpr double kLeastSpread = 20;

struct Fixed {
  Vector3d centre, place;
};

Eigen::Affine3d places_from_model(std::span<const Fixed> cameras) {
  Eigen::Matrix3Xd centres(3, cameras.size());
  Eigen::Matrix3Xd places(3, cameras.size());
  for (int i = 0; i < centres.cols(); ++i) {
    centres.col(i) = cameras[i].centre;
    places.col(i) = cameras[i].place;
  }
  return Eigen::Affine3d(Eigen::Matrix4d(Eigen::umeyama(centres, places)));
}

// Those whose measure is within so many times the median.
std::vector<Fixed> within(std::vector<Fixed> cameras, double medians, const auto& measure) {
  const double limit = medians * median_of(cameras, measure);
  std::erase_if(cameras, [&](const Fixed& camera) { return measure(camera) > limit; });
  return cameras;
}

}  // namespace

double Anchors::bend(const Model& model) const {
  Matrix<6> sum = Matrix<6>::Zero();
  Vector<6> right = Vector<6>::Zero();
  std::optional<Vector3d> origin;
  for (size_t i = 0; i < model.poses.size(); ++i) {
    if (!confirms(i, model)) continue;
    if (!origin) origin = places[i];
    const Vector3d at = deviations * (*places[i] - *origin) / kLeastSpread;
    Vector<6> terms;
    terms << 1, at.x(), at.y(), at.x() * at.x(), at.x() * at.y(), at.y() * at.y();
    sum += terms * terms.transpose();
    right += miss(i, *model.poses[i]).z() * terms;
  }
  return origin ? right.dot(sum.ldlt().solve(right)) : 0;
}

Anchors anchors_of(const Model& model, std::span<const Whereabouts> whereabouts) {
  const auto place_of = [&](size_t i) {
    return Vector3d(whereabouts[i].gps->x, whereabouts[i].gps->y, whereabouts[i].gps->z);
  };
  std::vector<Fixed> cameras;
  for (size_t i = 0; i < whereabouts.size(); ++i) {
    if (model.poses[i] && whereabouts[i].gps)
      cameras.push_back({model.poses[i]->centre, place_of(i)});
  }
  if (cameras.size() < kFewestAnchors) return {};
  Vector3d middle;
  for (int axis = 0; axis < 3; ++axis)
    middle[axis] = median_of(cameras, [&](const Fixed& camera) { return camera.place[axis]; });
  const auto radius = [&](const Fixed& camera) { return (camera.place - middle).norm(); };

  Eigen::Affine3d fit = places_from_model(within(cameras, 3, radius));
  const auto miss = [&](const Fixed& camera) -> Vector3d {
    return fit * camera.centre - camera.place;
  };
  const auto distance = [&](const Fixed& camera) { return miss(camera).norm(); };
  for (const double medians : {1.0, 1.0, 1.0, 2.0, 3.0, 3.0}) {
    if (!fit.matrix().allFinite()) return {};
    fit = places_from_model(within(cameras, medians, distance));
  }
  if (!fit.matrix().allFinite()) return {};

  // The medians of a normal error's length, in two dimensions and in one.
  const double level = std::max(
      median_of(cameras, [&](const Fixed& camera) { return miss(camera).head<2>().norm(); }) / 1.18,
      kLeastDeviation);
  const double upright = std::max(
      median_of(cameras, [&](const Fixed& camera) { return std::abs(miss(camera).z()); }) / 0.67,
      kLeastDeviation);
  if (median_of(cameras, radius) < kLeastSpread * level) return {};
  const bool has_heights = std::ranges::any_of(
      cameras, [&](const Fixed& camera) { return camera.place.z() != middle.z(); });

  Anchors anchors{std::vector<std::optional<Vector3d>>(whereabouts.size())};
  anchors.deviations =
      Vector3d(1 / level, 1 / level, has_heights ? 1 / upright : 0).asDiagonal() * fit.linear();
  const Eigen::Affine3d model_from_places = fit.inverse();
  for (size_t i = 0; i < whereabouts.size(); ++i) {
    if (whereabouts[i].gps) anchors.places[i] = model_from_places * place_of(i);
  }
  return anchors;
}

}  // namespace splat::sfm

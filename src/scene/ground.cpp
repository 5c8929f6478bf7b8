#include "scene/ground.h"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "base/parallel.h"
#include "math/median.h"
#include "math/random.h"

namespace splat {
namespace {

struct Support {
  double on = 0;
  double over = 0;  // In a slab as thick. A level slice through walls has as many there.
  double under = 0;

  [[nodiscard]] double score() const { return on - 0.8 * over - 0.3 * under; }
};

Support support_of(const Plane& plane, std::span<const Vec3d> points, double tolerance) {
  Support support;
  for (const Vec3d point : points) {
    const double height = plane.height_of(point) / tolerance;
    if (std::abs(height) < 1) ++support.on;
    if (std::abs(height - 4) < 1) ++support.over;
    if (height < -4) ++support.under;
  }
  return support;
}

// By least squares, with Tukey's weights.
Plane refitted(const Plane& plane, std::span<const Vec3d> points, double tolerance) {
  double total = 0;
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  Eigen::Matrix3d squares = Eigen::Matrix3d::Zero();
  for (const Vec3d point : points) {
    const double height = plane.height_of(point) / tolerance;
    const double weight = std::pow(greater(1 - height * height, 0.0), 2);
    const Vec3d near = point - points[0];
    const Eigen::Vector3d p(near.x, near.y, near.z);
    total += weight;
    sum += weight * p;
    squares += weight * p * p.transpose();
  }
  if (total < 3) return plane;
  const Eigen::Vector3d mean = sum / total;
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  const Eigen::Vector3d axis =
      solver.computeDirect(squares / total - mean * mean.transpose()).eigenvectors().col(0);
  Vec3d normal{axis.x(), axis.y(), axis.z()};
  if (dot(normal, plane.normal) < 0) normal = -1.0 * normal;
  return {normal, dot(normal, points[0] + Vec3d{mean.x(), mean.y(), mean.z()})};
}

}  // namespace

std::optional<Plane> ground_of(std::span<const Vec3d> points, Vec3d rough_up, double tolerance,
                               const std::function<bool(const Plane&)>& may_be) {
  constexpr size_t kFewest = 20;
  constexpr size_t kJudges = 3000;
  constexpr size_t kTrials = 12000;
  if (points.size() < kFewest) return std::nullopt;
  const auto drawn = [](std::span<const Vec3d> from, Random random) {
    return from[random.bits % from.size()];
  };
  std::vector<Vec3d> judges(lesser(points.size(), kJudges));
  for (size_t i = 0; i < judges.size(); ++i)
    judges[i] = points.size() > kJudges ? drawn(points, Random{1}.at(i)) : points[i];
  // Plain ground has so few points that three would seldom be drawn from all.
  const double low = quantile_of(points, 0.15, [&](Vec3d point) { return dot(point, rough_up); });
  std::vector<Vec3d> lowest(points.begin(), points.end());
  std::erase_if(lowest, [&](Vec3d point) { return dot(point, rough_up) > low; });

  std::vector<std::pair<double, Plane>> trials(kTrials);
  parallel_each(kTrials, 256, [&](size_t i) {
    const Random random = Random{2}.at(i);
    const std::span<const Vec3d> from = i % 3 == 0 ? lowest : points;
    const Vec3d corner = drawn(from, random.at(0));
    const Vec3d area =
        cross(drawn(from, random.at(1)) - corner, drawn(from, random.at(2)) - corner);
    if (!(length(area) > tolerance * tolerance)) return;
    const Vec3d normal = std::copysign(1.0, dot(area, rough_up)) * normalized(area);
    const Plane plane{normal, dot(normal, corner)};
    if (may_be(plane)) trials[i] = {support_of(plane, judges, tolerance).score(), plane};
  });
  auto [score, plane] = std::ranges::max(trials, {}, [](const auto& trial) { return trial.first; });
  if (score <= 0) return std::nullopt;
  for (const double width : {2.0, 2.0, 1.5, 1.5, 1.0, 1.0})
    plane = refitted(plane, points, width * tolerance);
  const Support support = support_of(plane, judges, tolerance);
  const auto fewest = greater<double>(kFewest, 0.02 * static_cast<double>(judges.size()));
  if (support.on < fewest || support.on < 2 * support.over || !may_be(plane)) return std::nullopt;
  plane.support = support.on / static_cast<double>(judges.size());
  plane.margin =
      plane.support - (support.over + support.under) / static_cast<double>(judges.size());
  return plane;
}

}  // namespace splat

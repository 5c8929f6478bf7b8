#include "scene/gps_fit.h"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <complex>

#include "math/median.h"
#include "math/random.h"

namespace splat {
namespace {

constexpr size_t kFewestFixes = 4;
// A receiver's errors drift slowly, so more photos than this do not average them out any further.
constexpr double kMostIndependent = 25;

using Photos = std::vector<Located>;

double independent(const Photos& photos) {
  return lesser(static_cast<double>(photos.size()), kMostIndependent);
}

template <class Measure>
double rms_of(const Photos& photos, const Measure& measure) {
  double sum = 0;
  for (const Located& photo : photos) sum += std::pow(measure(photo), 2);
  return std::sqrt(sum / static_cast<double>(photos.size()));
}

Located mean_of(const Photos& photos) {
  const double share = 1 / static_cast<double>(photos.size());
  Located mean{};
  for (const auto& [camera, place] : photos)
    mean = {mean.camera + share * camera, mean.place + share * place};
  return mean;
}

Vec3d miss_of(const Similarity& fit, const Located& photo) {
  return fit(photo.camera) - photo.place;
}

double level_length(Vec3d offset) { return std::hypot(offset.x, offset.y); }

// Those that agree with the fit to three of them that has the least median miss.
template <class Fit, class Length>
Photos agreeing(std::span<const Located> photos, const Fit& fit_to, const Length& length_of) {
  constexpr int kTrials = 200;
  constexpr double kAlwaysNear = 3;  // Metres. Any receiver is off by so much at times.
  const auto median_miss = [&](const Similarity& fit) {
    return median_of(photos, [&](const Located& photo) {
      const double miss = length_of(miss_of(fit, photo));
      return std::isfinite(miss) ? miss : INFINITY;
    });
  };
  Photos kept(photos.begin(), photos.end());
  Similarity best = fit_to(kept);
  double least = median_miss(best);
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto drawn = [&](int i) {
      return photos[Random{3}.at(trial).at(i).bits % photos.size()];
    };
    const Similarity fit = fit_to({drawn(0), drawn(1), drawn(2)});
    if (const double miss = median_miss(fit); miss < least)
      std::tie(best, least) = std::pair(fit, miss);
  }
  std::erase_if(kept, [&](const Located& photo) {
    return !(length_of(miss_of(best, photo)) <= greater(4 * least, kAlwaysNear));
  });
  return kept;
}

Eigen::Matrix3Xd columns_of(const Photos& photos, Vec3d Located::* member) {
  Eigen::Matrix3Xd columns(3, photos.size());
  for (int i = 0; i < columns.cols(); ++i) {
    const auto [x, y, z] = photos[i].*member;
    columns.col(i) << x, y, z;
  }
  return columns;
}

Similarity free_fit(const Photos& photos) {
  const Eigen::Matrix4d m =
      Eigen::umeyama(columns_of(photos, &Located::camera), columns_of(photos, &Located::place));
  const auto row = [&](int i) { return Vec3d{m(i, 0), m(i, 1), m(i, 2)}; };
  return {{row(0), row(1), row(2)}, {m(0, 3), m(1, 3), m(2, 3)}};
}

// On the level, a turn and a scale are one complex factor.
Similarity level_fit(const Photos& photos, Vec3d up) {
  const Vec3d x = across(up, {1, 0, 0});
  const Vec3d y = cross(up, x);
  const Located mean = mean_of(photos);
  std::complex<double> sum;
  double squares = 0;
  for (const auto& [camera, place] : photos) {
    const std::complex from(dot(camera - mean.camera, x), dot(camera - mean.camera, y));
    sum += std::conj(from) * std::complex(place.x - mean.place.x, place.y - mean.place.y);
    squares += std::norm(from);
  }
  const std::complex<double> k = sum / squares;
  const Mat3<double> linear{k.real() * x - k.imag() * y, k.imag() * x + k.real() * y,
                            std::abs(k) * up};
  return {linear, mean.place - linear * mean.camera};
}

}  // namespace

std::optional<Vec3d> vertical_by_gps(std::span<const Located> photos) {
  constexpr double kMostTilt = std::numbers::pi / 180;
  if (photos.size() < kFewestFixes) return std::nullopt;
  const Photos inliers = agreeing(photos, free_fit, length<double>);
  if (inliers.size() < kFewestFixes) return std::nullopt;
  const Similarity fit = free_fit(inliers);
  const auto count = static_cast<double>(inliers.size());
  Eigen::Matrix3Xd cameras = fit.scale() * columns_of(inliers, &Located::camera);
  cameras.colwise() -= Eigen::Vector3d(cameras.rowwise().mean());
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  const Eigen::Vector3d spreads =
      solver.computeDirect(cameras * cameras.transpose() / count).eigenvalues();
  // The cameras' distance from the line that they lie along is the lever that holds the roll.
  const double lever = std::sqrt(spreads[0] + spreads[1]);
  constexpr double kLeastNoise = 0.05;  // Heights are often rounded, and then fit too well.
  const double noise =
      greater(rms_of(inliers, [&](const Located& photo) { return length(miss_of(fit, photo)); }) *
                  std::sqrt(count / (3 * count - 7)),
              kLeastNoise);
  if (!(noise < kMostTilt * lever * std::sqrt(independent(inliers)))) return std::nullopt;
  return normalized(fit.linear.z);
}

Placement placement_by_gps(std::span<const Located> photos, Vec3d up) {
  constexpr double kMostScaleError = 0.03;
  if (photos.size() < kFewestFixes)
    return {.fault = fmt::format("fewer than {} photos give different places", kFewestFixes)};
  const auto fit_to = [&](const Photos& some) { return level_fit(some, up); };
  const Photos inliers = agreeing(photos, fit_to, level_length);
  if (inliers.size() < kFewestFixes || 5 * inliers.size() < 3 * photos.size()) {
    return {.fault = fmt::format("only {} of its {} places agree with the cameras", inliers.size(),
                                 photos.size())};
  }
  const Similarity fit = fit_to(inliers);
  Placement placement{
      fit, inliers.size(),
      rms_of(inliers, [&](const Located& photo) { return level_length(miss_of(fit, photo)); }),
      rms_of(inliers, [&](const Located& photo) { return miss_of(fit, photo).z; })};
  const Vec3d middle = mean_of(inliers).place;
  const double radius = rms_of(
      inliers, [&](const Located& photo) { return level_length(fit(photo.camera) - middle); });
  // Two photos' worth of the misses go into the fit itself.
  if (!(placement.horizontal_rms <
        kMostScaleError * radius * std::sqrt(independent(inliers) - 2))) {
    placement.fault = fmt::format(
        "its places miss the cameras by {:.2g} m, too much for cameras that lie {:.2g} m from "
        "their middle",
        placement.horizontal_rms, radius);
  }
  return placement;
}

}  // namespace splat

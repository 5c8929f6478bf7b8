#include "train/stereo/partners.h"

#include <algorithm>
#include <bitset>
#include <limits>

#include "base/parallel.h"
#include "train/sightings.h"

namespace splat {
namespace {

constexpr size_t kLandmarks = 8192;
constexpr size_t kFewestLandmarks = 8;

// The sampled points that a view shows, unless nearer ones hide them.
struct Shown {
  std::bitset<kLandmarks> landmarks;
  std::vector<float> inverse_depths;  // Rising.
  Vec3d position;

  [[nodiscard]] double inverse_depth_at(double share) const {
    return inverse_depths[static_cast<size_t>(share * static_cast<double>(inverse_depths.size()))];
  }
};

Shown shown_by(const Camera& camera, std::span<const Point> points) {
  constexpr int kCellsAlong = 12;
  constexpr double kHidden = 1.5;  // Times the depth of the nearest in the same cell.
  const int cell = divide_up(greater(camera.width, camera.height), kCellsAlong);
  Raster<double> fronts(kCellsAlong, kCellsAlong, std::numeric_limits<double>::infinity());
  std::vector<std::tuple<size_t, double, const double*>> framed;
  const size_t stride = divide_up(points.size(), kLandmarks);
  for (size_t i = 0; i < points.size(); i += stride) {
    const Vec3d point = points[i].position.as<double>();
    const auto pixel = pixel_of(camera, point);
    if (!pixel) continue;
    double& front = fronts.at(pixel->x / cell, pixel->y / cell);
    const double depth = camera.from_world(point).z;
    framed.emplace_back(i / stride, depth, &front);
    front = lesser(front, depth);
  }
  Shown shown{.position = camera.position()};
  for (const auto& [landmark, depth, front] : framed) {
    if (depth > kHidden * *front) continue;
    shown.landmarks.set(landmark);
    shown.inverse_depths.push_back(static_cast<float>(1 / depth));
  }
  std::ranges::sort(shown.inverse_depths);
  return shown;
}

// Those that share much with the view, from far enough to tell depths apart and from all sides.
std::vector<size_t> partners_of(size_t view, std::span<const Shown> all,
                                std::span<const Thumbnail> thumbnails) {
  constexpr double kBestParallax = 0.09;  // In radians.
  const Shown& own = all[view];
  const double best_baseline = kBestParallax / own.inverse_depth_at(0.5);
  std::vector<double> scores(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    const size_t common = (own.landmarks & all[i].landmarks).count();
    if (common < kFewestLandmarks / 2) continue;
    const double baseline = length(all[i].position - own.position) / best_baseline;
    const double facing = dot(thumbnails[i].camera.rotation.z, thumbnails[view].camera.rotation.z);
    if (baseline == 0 || facing < 0.3) continue;
    scores[i] = static_cast<double>(common) * facing * lesser(baseline, 1 / baseline);
  }
  std::vector<size_t> partners;
  while (partners.size() < kSweepPartners) {
    const size_t best = std::ranges::max_element(scores) - scores.begin();
    if (scores[best] == 0) break;
    partners.push_back(best);
    const double baseline = length(all[best].position - own.position);
    for (size_t i = 0; i < all.size(); ++i)
      scores[i] *= lesser(length(all[i].position - all[best].position) / baseline, 1.0);
  }
  return partners;
}

// From well beyond the points to well before them, and closer together where they lie.
std::array<float, kSweepDepths> inverse_depths_for(const Shown& shown) {
  constexpr double kNearer = 2.2;
  constexpr double kEven = 0.6;
  const double high = kNearer * shown.inverse_depth_at(0.98);
  const double low = greater(1.6 * shown.inverse_depth_at(0.02) - 0.4 * high, 0.0);
  const auto share_below = [&](double value) {
    const auto& points = shown.inverse_depths;
    const auto below = [&](double limit) {
      return static_cast<double>(std::ranges::lower_bound(points, limit) - points.begin());
    };
    double sum = 0;
    for (int i = -4; i <= 4; ++i) sum += below(value * (1 + 0.04 * i)) / 9;
    return kEven * (value - low) / (high - low) +
           (1 - kEven) * sum / static_cast<double>(points.size());
  };
  std::array<float, kSweepDepths> planes{};
  for (int i = 0; i < kSweepDepths; ++i) {
    double value = low;
    double step = high - low;
    for (int halving = 0; halving < 12; ++halving) {
      step /= 2;
      if (share_below(value + step) * (kSweepDepths - 1) < i) value += step;
    }
    planes[i] = static_cast<float>(value);
  }
  return planes;
}

}  // namespace

std::vector<SweepPlanes> plan_sweeps(std::span<const Thumbnail> thumbnails,
                                     std::span<const Point> points) {
  std::vector<Shown> shown(thumbnails.size());
  parallel_each(shown.size(), [&](size_t i) { shown[i] = shown_by(thumbnails[i].camera, points); });
  std::vector<SweepPlanes> plans(shown.size());
  parallel_each(plans.size(), [&](size_t i) {
    if (shown[i].inverse_depths.size() < kFewestLandmarks) return;
    plans[i] = {partners_of(i, shown, thumbnails), inverse_depths_for(shown[i])};
  });
  return plans;
}

}  // namespace splat

#include "model/measures.h"

#include <algorithm>

#include "math/median.h"
#include "model/packing.h"

namespace splat {
namespace {

std::vector<size_t> evenly_sampled(size_t count) {
  constexpr size_t kMostMeasured = 65536;
  std::vector<size_t> sample(std::min(count, kMostMeasured));
  for (size_t k = 0; k < sample.size(); ++k) sample[k] = k * count / sample.size();
  return sample;
}

// Some trainers leave many dead splats, of any size.
std::vector<size_t> visible_sample(const Splats& splats) {
  constexpr float kFaintest = 0.02F;
  std::vector<size_t> sample = evenly_sampled(splats.size());
  const auto is_faint = [&](size_t i) { return sigmoid(splats.opacity_logits[i]) < kFaintest; };
  if (!std::ranges::all_of(sample, is_faint)) std::erase_if(sample, is_faint);
  return sample;
}

Vec3d axes_of(Vec3f log_scale) {
  return each_of(log_scale, [](float value) { return std::exp(clamped<double>(value, -80, 80)); });
}

}  // namespace

Spread spread_of(size_t count, const std::function<Vec3d(size_t)>& position_of) {
  std::vector<Vec3d> points;
  for (const size_t i : evenly_sampled(count)) {
    if (const Vec3d p = position_of(i); std::isfinite(length(p))) points.push_back(p);
  }
  if (points.empty()) return {};
  const Vec3d centre = median_point(points);
  return {centre, median_of(points, [&](Vec3d p) { return length(p - centre); })};
}

Measures::Measures(const Splats& splats)
    : splats_(splats),
      sample_(visible_sample(splats)),
      spread_(spread_of(sample_.size(),
                        [&](size_t k) { return splats.means[sample_[k]].as<double>(); })),
      typical_size_(
          median_of(sample_, [&](size_t i) { return largest(axes_of(splats.log_scales[i])); })) {}

double Measures::position_error(const std::function<Vec3d(Vec3d)>& steps_at) const {
  double sum = 0;
  for (const size_t i : sample_) {
    const double size = std::max(largest(axes_of(splats_.log_scales[i])), typical_size_);
    const double error = length(steps_at(splats_.means[i].as<double>())) / std::sqrt(12.0);
    sum += std::min(error / size, 1.0);
  }
  return sum / static_cast<double>(sample_.size());
}

double Measures::scale_error(float low, float high) const {
  double sum = 0;
  double covered_sum = 0;
  double covered = 0;
  for (const size_t i : sample_) {
    const Vec3d axes = axes_of(splats_.log_scales[i]);
    const Vec3d kept = axes_of(
        each_of(splats_.log_scales[i], [&](float value) { return clamped(value, low, high); }));
    const double error =
        std::min(length(kept - axes) / std::max(largest(axes), typical_size_), 1.0);
    // Roughly the solid angle that it fills from among the other splats.
    const double distance =
        length(splats_.means[i].as<double>() - spread_.centre) + spread_.radius + largest(axes);
    const double area = axes.x * axes.y + axes.y * axes.z + axes.z * axes.x;
    const double cover = sigmoid<double>(splats_.opacity_logits[i]) * area / (distance * distance);
    sum += error;
    covered_sum += cover * error;
    covered += cover;
  }
  return std::max(sum / static_cast<double>(sample_.size()),
                  covered > 0 ? covered_sum / covered : 0);
}

}  // namespace splat

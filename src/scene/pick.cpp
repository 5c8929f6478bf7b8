#include "scene/pick.h"

#include <algorithm>

namespace splat {

std::optional<Vec3d> pick(const Splats& splats, SkyMark sky, Vec3d origin, Vec3d direction,
                          double spread, const std::vector<bool>& dropped) {
  const Vec3d ray = normalized(direction);
  std::vector<std::pair<double, double>> hits;  // Distance and alpha.
  for (size_t i = 0; i < splats.size(); ++i) {
    if (!dropped.empty() && dropped[i]) continue;
    const Vec3d offset = splats.means[i].as<double>() - origin;
    const double blur = 0.5 * spread * dot(offset, ray);
    const double reach = 4 * (std::exp(largest(splats.log_scales[i])) + blur);
    if (blur <= 0 || length(cross(offset, ray)) > reach || sky.holds(splats.means[i])) continue;
    // In the splat's own axes, and in its standard deviations, it is a ball.
    const Mat3<double> rotation = rotation_matrix(splats.rotations[i].as<double>());
    const auto [a, b, c] = exp_each(splats.log_scales[i].as<double>());
    const Vec3d inverse{1 / std::hypot(a, blur), 1 / std::hypot(b, blur), 1 / std::hypot(c, blur)};
    const Vec3d along = inverse * (ray * rotation);
    const Vec3d centre = inverse * (offset * rotation);
    const double distance = dot(along, centre) / dot(along, along);
    const Vec3d miss = centre - distance * along;
    const double alpha = sigmoid<double>(splats.opacity_logits[i]) * std::exp(-dot(miss, miss) / 2);
    if (distance > 0 && alpha >= kMinAlpha) hits.emplace_back(distance, alpha);
  }
  std::ranges::sort(hits);
  double last = 1;
  for (const auto& [distance, alpha] : hits) last *= 1 - alpha;
  if (last > 0.7) return std::nullopt;
  double light = 1;
  const auto middle = std::ranges::find_if(
      hits, [&](const auto& hit) { return (light *= 1 - hit.second) <= (1 + last) / 2; });
  return origin + middle->first * ray;
}

}  // namespace splat

#include "data/strays.h"

#include <algorithm>
#include <limits>

#include "base/ranges.h"
#include "math/median.h"

namespace splat {
namespace {

// The share of the photo's longer side that most of the things in it span.
double span_in_photo(const Shot& shot, std::span<const Vec3d> things) {
  constexpr size_t kFewest = 3;
  std::vector<Vec2<double>> pixels;
  for (const Vec3d thing : things) {
    const Vec3d ray = shot.rotation * thing + shot.translation;
    if (shot.lens.sees(ray)) pixels.push_back(shot.lens.pixel_of(ray));
  }
  if (pixels.size() < kFewest) return 0;
  const auto span = [&](double Vec2<double>::* axis) {
    return quantile_of(pixels, 0.98, axis) - quantile_of(pixels, 0.02, axis);
  };
  return greater(span(&Vec2<double>::x), span(&Vec2<double>::y)) /
         greater(shot.lens.size.width, shot.lens.size.height);
}

}  // namespace

std::vector<bool> find_outlying(std::span<const Vec3d> places) {
  constexpr double kGap = 3;
  const Vec3d middle = median_point(places);
  const auto distances = mapped(places, [&](Vec3d place) { return length(place - middle); });
  std::vector<double> sorted = distances;
  std::ranges::sort(sorted);
  double limit = std::numeric_limits<double>::infinity();
  for (size_t i = sorted.size(); i-- > greater<size_t>(4, 7 * sorted.size() / 10);) {
    // Cameras on one tripod have no spread to judge by.
    if (sorted[i] > kGap * sorted[i - 1] && sorted[i - 1] > 1e-9 * length(middle))
      limit = sorted[i - 1];
  }
  return mapped(distances, [&](double distance) { return distance > limit; });
}

void mark_strays(Capture& capture, std::span<const Point> points) {
  constexpr size_t kMostPoints = 20'000;
  constexpr double kLeastSpan = 0.06;
  const std::vector<Vec3d> places = mapped(capture.shots, &Shot::position);
  const std::vector<bool> outlying = find_outlying(places);
  std::vector<Vec3d> things;
  for (size_t i = 0; i < points.size(); i += points.size() / kMostPoints + 1) {
    things.push_back(points[i].position.as<double>());
  }
  // With no points, the other cameras stand for the scene.
  for (size_t i = 0; points.empty() && i < places.size(); ++i) {
    if (!outlying[i]) things.push_back(places[i]);
  }
  const Vec3d middle = median_point(places);
  for (size_t i = 0; i < places.size(); ++i) {
    if (!outlying[i]) continue;
    // Several together may then be a second site.
    const auto is_beside = [&](Vec3d other) {
      return length(other - places[i]) < 0.1 * length(middle - places[i]);
    };
    if (points.empty() && std::ranges::count_if(places, is_beside) > 2) continue;
    capture.shots[i].is_stray = span_in_photo(capture.shots[i], things) < kLeastSpan;
  }
}

}  // namespace splat

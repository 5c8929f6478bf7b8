#include "train/seeding/sky.h"

#include <algorithm>
#include <numbers>

#include "base/parallel.h"

namespace splat {
namespace {

constexpr size_t kDirections = 10000;
constexpr double kLowest = -0.2;  // Below the cameras' horizon, which may be tilted.

// Evenly spread, along a Fibonacci spiral.
Vec3d direction(size_t index) {
  const auto i = static_cast<double>(index);
  const double z = 1 - (2 * i + 1) / kDirections;
  const double angle = 2 * std::numbers::pi * std::numbers::phi * i;
  const double radius = std::sqrt(1 - z * z);
  return {radius * std::cos(angle), radius * std::sin(angle), z};
}

// Well beyond every camera, and all points but the outliers.
double radius_of(const Dataset& dataset, const Layout& layout) {
  std::vector<double> distances;
  distances.reserve(dataset.points.size());
  for (const Point& point : dataset.points) {
    distances.push_back(length(point.position.as<double>() - layout.centre));
  }
  const auto far = distances.begin() + std::ssize(distances) * 99 / 100;
  std::ranges::nth_element(distances, far);
  return 3 * greater(*far, layout.distance + layout.extent);
}

// Blue, or bright and grey. A bare wall has no points either, and must not be painted from afar.
bool looks_like_sky(Vec3f colour) { return colour.z > 0.7F && colour.z > colour.x - 0.03F; }

std::optional<Vec3f> agreed_colour(const Dataset& dataset, std::span<const Sighting> sightings,
                                   Vec3d point) {
  constexpr size_t kMaxViews = 128;
  constexpr float kAlike = 0.2F;
  std::vector<Vec3f> colours;
  for (size_t i = 0; i < sightings.size(); i += sightings.size() / kMaxViews + 1) {
    const View& view = dataset.train[i];
    const auto pixel = pixel_of(view.camera, point);
    if (!pixel) continue;
    const auto [x, y] = *pixel;
    if (sightings[i].occupied.at(x / sightings[i].cell, y / sightings[i].cell) != 0) continue;
    if (view.mask && view.mask->at(x, y) == 0) continue;
    if (view.photo->at(x, y).a < 255) return std::nullopt;
    colours.push_back(composite<float>(view.photo->at(x, y), {}));
  }
  if (colours.empty()) return std::nullopt;
  const auto middle = colours.begin() + std::ssize(colours) / 2;
  std::ranges::nth_element(colours, middle, {}, [](Vec3f c) { return c.x + c.y + c.z; });
  const auto alike =
      std::ranges::count_if(colours, [&](Vec3f c) { return length(c - *middle) < kAlike; });
  if (2 * alike <= std::ssize(colours) || !looks_like_sky(*middle)) return std::nullopt;
  return *middle;
}

}  // namespace

Sky sky_of(const Dataset& dataset, const Layout& layout, std::span<const Sighting> sightings) {
  if (dataset.points.empty()) return {};
  const double radius = radius_of(dataset, layout);
  const auto place = [&](size_t i) { return layout.centre + radius * direction(i); };
  std::vector<std::optional<Vec3f>> colours(kDirections);
  parallel_each(kDirections, 64, [&](size_t i) {
    if (dot(direction(i), layout.up) > kLowest)
      colours[i] = agreed_colour(dataset, sightings, place(i));
  });
  Sky sky{.spacing = static_cast<float>(radius * std::sqrt(4 * std::numbers::pi / kDirections))};
  for (size_t i = 0; i < kDirections; ++i) {
    if (const auto colour = colours[i]) sky.points.push_back({place(i).as<float>(), *colour});
  }
  return sky;
}

}  // namespace splat

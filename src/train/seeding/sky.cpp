#include <algorithm>
#include <numbers>

#include "base/parallel.h"
#include "base/ranges.h"
#include "data/photo_source.h"
#include "train/seeding/seeding.h"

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
  auto distances = mapped(dataset.points, [&](const Point& point) {
    return length(point.position.as<double>() - layout.centre);
  });
  const auto far = distances.begin() + std::ssize(distances) * 99 / 100;
  std::ranges::nth_element(distances, far);
  return 3 * greater(*far, layout.distance + layout.extent);
}

// Blue, or bright and grey. A bare wall has no points either, and must not be painted from afar.
bool looks_like_sky(Vec3f colour) { return colour.z > 0.7F && colour.z > colour.x - 0.03F; }

// What one view shows of each place, where it has no points nearer and no mask.
using Glimpses = std::vector<std::optional<Rgba8>>;

Glimpses glimpses_of(const View& view, const Sighting& sighting, std::span<const Vec3d> places) {
  Glimpses glimpses(places.size());
  Pixels pixels;  // Many views look down, and need not be decoded.
  for (size_t i = 0; i < places.size(); ++i) {
    const auto pixel = pixel_of(view.camera, places[i]);
    if (!pixel) continue;
    const auto [x, y] = *pixel;
    if (sighting.occupied.at(x / sighting.cell, y / sighting.cell) != 0) continue;
    if (!pixels.photo) pixels = view.pixels();
    if (!pixels.mask || pixels.mask->at(x, y) != 0) glimpses[i] = pixels.photo->at(x, y);
  }
  return glimpses;
}

std::optional<Vec3f> agreed_colour(std::span<const Glimpses> by_view, size_t place) {
  constexpr float kAlike = 0.2F;
  std::vector<Vec3f> colours;
  for (const Glimpses& glimpses : by_view) {
    const std::optional<Rgba8> pixel = glimpses[place];
    if (!pixel) continue;
    if (pixel->a < 255) return std::nullopt;
    colours.push_back(composite<float>(*pixel, {}));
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
  std::vector<Vec3d> places;
  for (size_t i = 0; i < kDirections; ++i) {
    const Vec3d towards = direction(i);
    if (dot(towards, layout.up) > kLowest) places.push_back(layout.centre + radius * towards);
  }
  constexpr size_t kMaxViews = 128;
  const size_t stride = sightings.size() / kMaxViews + 1;
  std::vector<View> views;
  for (size_t i = 0; i < sightings.size(); i += stride) views.push_back(dataset.train[i]);
  std::vector<Glimpses> by_view(views.size());
  for_each_photo(
      views, [&](size_t i) { by_view[i] = glimpses_of(views[i], sightings[i * stride], places); });
  std::vector<std::optional<Vec3f>> colours(places.size());
  parallel_each(places.size(), 64, [&](size_t i) { colours[i] = agreed_colour(by_view, i); });
  Sky sky{.spacing = static_cast<float>(radius * std::sqrt(4 * std::numbers::pi / kDirections))};
  for (size_t i = 0; i < places.size(); ++i) {
    if (const auto colour = colours[i]) sky.points.push_back({places[i].as<float>(), *colour});
  }
  return sky;
}

}  // namespace splat

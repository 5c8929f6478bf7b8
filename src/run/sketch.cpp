#include "run/sketch.h"

#include "base/ranges.h"
#include "math/median.h"
#include "scene/world.h"
#include "train/layout.h"

namespace splat {
namespace {

// Around the cameras and most of the points.
std::array<Vec3d, 2> frame_corners(std::span<const View> views, std::span<const Point> points,
                                   const Mat3<double>& axes) {
  constexpr size_t kSampled = 4000;
  constexpr double kLeftOut = 0.04;  // On each side.
  std::vector<Vec3d> sample;
  for (size_t i = 0; i < points.size(); i += points.size() / kSampled + 1) {
    sample.push_back(axes * points[i].position.as<double>());
  }
  const auto places = mapped(without_outlying(views),
                             [&](const View& view) { return axes * view.camera.position(); });
  Vec3d low = places.front();
  Vec3d high = low;
  for (const auto axis : {&Vec3d::x, &Vec3d::y, &Vec3d::z}) {
    const auto hold = [&](double value) {
      low.*axis = lesser(low.*axis, value);
      high.*axis = greater(high.*axis, value);
    };
    for (const Vec3d& place : places) hold(place.*axis);
    if (sample.empty()) continue;
    for (const double share : {kLeftOut, 1 - kLeftOut}) hold(quantile_of(sample, share, axis));
  }
  return {low, high};
}

Vec3f colour_in_order(float share) {
  constexpr Vec3f kFirst{0.3F, 0.55F, 1};
  constexpr Vec3f kMiddle{0.35F, 0.95F, 0.6F};
  constexpr Vec3f kLast{1, 0.55F, 0.2F};
  return kMiddle + std::fabs(2 * share - 1) * ((share < 0.5F ? kFirst : kLast) - kMiddle);
}

// Through the picture's corners, or for a wide lens those of its middle.
std::array<Vec3d, 4> corner_rays(const Camera& camera) {
  Vec3d half{camera.width / (2 * camera.fx), camera.height / (2 * camera.fy), 0};
  half = lesser(1.0, 1.2 / length(half)) * half;
  return {{{-half.x, -half.y, 1}, {half.x, -half.y, 1}, {half.x, half.y, 1}, {-half.x, half.y, 1}}};
}

}  // namespace

Sketch sketch_of(std::span<const View> views, std::span<const Point> points) {
  if (views.empty()) return {};
  const Vec3d up = layout_of(views, Scenery(points)).up;
  const Mat3<double> axes = World{.up = up, .forward = heading_of(views.front(), up)}.axes();
  const auto [low, high] = frame_corners(views, points, axes);
  const Vec3d middle = 0.5 * (low + high);
  const double radius = low == high ? 1 : length(high - middle);
  const auto placed = [&](Vec3d place) {
    return ((1 / radius) * (axes * place - middle)).as<float>();
  };

  constexpr size_t kMostPoints = 40000;
  Sketch sketch;
  for (size_t i = 0; i < points.size(); i += points.size() / kMostPoints + 1) {
    const auto& [position, colour] = points[i];
    // Black would be lost in a dark background.
    sketch.points.push_back(
        {placed(position.as<double>()), colour + 0.2F * (Vec3f{1, 1, 1} - colour)});
  }
  const auto count = static_cast<float>(views.size());
  const float depth = clamped(0.25F / std::sqrt(count), 0.01F, 0.06F);
  sketch.reach = ((1 / radius) * (high - middle)).as<float>() + Vec3f{depth, depth, depth};
  for (const View& view : views) {
    const Vec3d apex = view.camera.position();
    const float share = static_cast<float>(sketch.cameras.size()) / greater(count - 1, 1.0F);
    Frustum frustum{.apex = placed(apex), .colour = colour_in_order(share)};
    std::ranges::transform(corner_rays(view.camera), frustum.corners.begin(), [&](Vec3d ray) {
      return placed(apex + depth * radius * (ray * view.camera.rotation));
    });
    sketch.cameras.push_back(frustum);
  }
  return sketch;
}

std::vector<View> views_in(const sfm::Glimpse& glimpse) {
  std::vector<View> views;
  for (const std::optional<sfm::Registration>& pose : glimpse.pictures) {
    if (!pose) continue;
    const Lens& lens = glimpse.lenses[pose->lens];
    views.push_back({.camera = {lens.size.width, lens.size.height, lens.fx, lens.fy, lens.cx,
                                lens.cy, pose->rotation, pose->translation}});
  }
  return views;
}

std::vector<Point> points_in(const sfm::Glimpse& glimpse) {
  return mapped(glimpse.points, [](const sfm::ScenePoint& point) {
    const auto [r, g, b, a] = point.colour;
    return Point{point.position.as<float>(), composite({r, g, b, 255}, Vec3f{})};
  });
}

Sketch sketch_of(const sfm::Glimpse& glimpse) {
  return sketch_of(views_in(glimpse), points_in(glimpse));
}

}  // namespace splat

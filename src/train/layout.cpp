#include "train/layout.h"

#include <algorithm>
#include <optional>

#include "base/ranges.h"
#include "data/strays.h"
#include "math/median.h"
#include "train/sightings.h"

namespace splat {
namespace {

constexpr size_t kMostViews = 150;  // That are asked for what is typical.

// For a symmetric matrix.
Vec3d solve(const Mat3<double>& m, Vec3d b) {
  const Mat3<double> adjugate{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
  return (1 / dot(m.x, adjugate.x)) * (adjugate * b);
}

// Takes out of `guess` whatever lies along the axes, which are about 1 long. Axes that all point
// one way leave the rest as it is.
template <class AxisOf>
Vec3d square_to(std::span<const View> views, Vec3d guess, const AxisOf& axis_of) {
  const double pull = 0.003 * static_cast<double>(views.size());
  Mat3<double> m{{pull, 0, 0}, {0, pull, 0}, {0, 0, pull}};
  for (const View& view : views) {
    const Vec3d axis = axis_of(view);
    m = {m.x + axis.x * axis, m.y + axis.y * axis, m.z + axis.z * axis};
  }
  return normalized(solve(m, guess));
}

Vec3d top_of(const View& view) { return view.up * view.camera.rotation; }

// The least-squares meeting point of the optical axes, drawn slightly towards `guess` so that
// parallel axes still give one.
Vec3d meeting_point(std::span<const View> views, Vec3d guess) {
  const double pull = 1e-4 * static_cast<double>(views.size());
  Mat3<double> m{{pull, 0, 0}, {0, pull, 0}, {0, 0, pull}};
  Vec3d b = pull * guess;
  for (const View& view : views) {
    const Vec3d axis = view.camera.rotation.z;
    const Vec3d position = view.camera.position();
    m.x += Vec3d{1, 0, 0} - axis.x * axis;
    m.y += Vec3d{0, 1, 0} - axis.y * axis;
    m.z += Vec3d{0, 0, 1} - axis.z * axis;
    b += position - dot(axis, position) * axis;
  }
  return solve(m, b);
}

// The vertical, if the photos were taken looking down from one height, as a drone's are. They then
// face one way, and either their tops point in opposite directions or they move far towards their
// tops, which a camera that is held level cannot do.
std::optional<Vec3d> vertical_of_flight(std::span<const View> views, const Scenery& scenery,
                                        Vec3d mean, Vec3d forward, double extent) {
  if (length(forward) < 0.9) return std::nullopt;
  const auto offset = [&](const View& view) { return view.camera.position() - mean; };
  const auto spread_along = [&](Vec3d axis) {
    return quantile_of(views, 0.8,
                       [&](const View& view) { return std::fabs(dot(offset(view), axis)); });
  };
  const Vec3d back = -1.0 * normalized(forward);
  // A drone holds its height better than it aims its camera.
  const Vec3d normal =
      square_to(views, back, [&](const View& view) { return (1 / extent) * offset(view); });
  const Vec3d top = top_of(views[0]);
  const auto reversed =
      std::ranges::count_if(views, [&](const View& view) { return dot(top_of(view), top) < -0.5; });
  if (8 * lesser(reversed, std::ssize(views) - reversed) >= std::ssize(views)) {
    return dot(normal, back) > 0.95 ? normal : back;
  }
  const double depth = scenery.from(views[views.size() / 2].camera).depth;
  // A wall that was photographed at several heights looks the same, but for a frame with +Z up.
  const bool flies = top.z < 0.9 && length(forward) > 0.99 &&
                     spread_along(top) > greater(0.15 * depth, 0.1 * extent) &&
                     spread_along(normal) < 0.15 * spread_along(top) && dot(normal, back) > 0.6 &&
                     dot(normal, top) > -0.2;
  return flies ? std::optional(normal) : std::nullopt;
}

Vec3d up_of(std::span<const View> views) {
  Vec3d top{};
  for (const View& view : views) top += (1 / static_cast<double>(views.size())) * top_of(view);
  if (length(top) <= 1e-6) return top_of(views[0]);
  // People tilt a camera, but keep it level from side to side.
  return square_to(views, top,
                   [](const View& view) { return cross(view.camera.rotation.z, top_of(view)); });
}

}  // namespace

std::vector<View> without_outlying(std::span<const View> views) {
  const auto places = mapped(views, [](const View& view) { return view.camera.position(); });
  const std::vector<bool> outlying = find_outlying(places);
  std::vector<View> kept;
  for (size_t i = 0; i < views.size(); ++i) {
    if (!outlying[i]) kept.push_back(views[i]);
  }
  return kept;
}

Layout layout_of(std::span<const View> all, const Scenery& scenery) {
  const std::vector<View> views = without_outlying(all);
  const double share = 1.0 / static_cast<double>(views.size());
  Vec3d mean{};
  Vec3d forward{};
  for (const View& view : views) {
    mean += share * view.camera.position();
    forward += share * view.camera.rotation.z;
  }
  Layout layout{};
  for (const View& view : views) {
    layout.extent = greater(layout.extent, 1.1 * length(view.camera.position() - mean));
  }
  if (layout.extent <= 1e-9 * greater(length(mean), 1.0)) layout.extent = 1;
  const Vec3d ahead = mean + 4 * layout.extent * forward;
  layout.centre = meeting_point(views, ahead);
  // Axes that spread apart meet behind the cameras.
  if (length(forward) > 0.9 && dot(layout.centre - mean, forward) < 0) {
    layout.centre = mean + layout.extent * forward;
  }
  for (const View& view : views) {
    layout.distance += share * length(view.camera.position() - layout.centre);
  }
  layout.distance = greater(layout.distance, 0.5 * layout.extent);
  layout.up =
      vertical_of_flight(views, scenery, mean, forward, layout.extent).value_or(up_of(views));
  return layout;
}

Layout layout_of(std::span<const View> all, const Scenery& scenery, Vec3d up) {
  Layout layout = layout_of(all, scenery);
  layout.up = up;
  return layout;
}

double typical_depth(std::span<const View> views, const Layout& layout, const Scenery& scenery) {
  std::vector<double> depths;
  for (size_t i = 0; i < views.size(); i += divide_up(views.size(), kMostViews)) {
    if (const double depth = scenery.from(views[i].camera).depth; depth > 0)
      depths.push_back(depth);
  }
  return depths.empty() ? layout.distance : median_of(depths);
}

double typical_share(std::span<const View> views, const Scenery& scenery) {
  std::vector<double> shares;
  for (size_t i = 0; i < views.size(); i += divide_up(views.size(), kMostViews))
    shares.push_back(scenery.from(views[i].camera).share);
  return median_of(shares);
}

bool has_subject(std::span<const View> views, const Layout& layout, const Scenery& scenery) {
  const auto aimed = std::ranges::count_if(
      views, [&](const View& view) { return pixel_of(view.camera, layout.centre).has_value(); });
  // Axes that are nearly parallel meet far beyond the scene.
  return 10 * aimed >= 7 * std::ssize(views) &&
         layout.distance < 2 * typical_depth(views, layout, scenery);
}

bool looks_down(std::span<const View> views, Vec3d up) {
  return median_of(views, [&](const View& view) { return dot(view.camera.rotation.z, up); }) < -0.9;
}

}  // namespace splat

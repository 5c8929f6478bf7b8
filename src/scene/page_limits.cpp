#include "scene/page_limits.h"

#include <algorithm>

#include "base/ranges.h"
#include "math/median.h"
#include "scene/orbit.h"
#include "train/layout.h"
#include "train/sightings.h"

namespace splat {
namespace {

void limit_angles(PageLimits& limits, std::vector<Vec3d> directions, const Orbit& home,
                  double margin_degrees) {
  constexpr double kHalfTurn = std::numbers::pi;
  constexpr double kWidestGap = kHalfTurn / 3;  // That may be turned through.
  const double margin = margin_degrees * kHalfTurn / 180;
  const Vec3d up = normalized(home.up);
  directions.push_back(normalized(home.centre - home.eye));
  const Vec3d from = across(up, directions.back());
  const Arc arc = arc_of(directions, up, from);
  limits.heading = std::cos(arc.middle) * from + std::sin(arc.middle) * cross(up, from);
  limits.yaw =
      arc.width + 2 * margin > 2 * kHalfTurn - kWidestGap
          ? kHalfTurn
          : greater(arc.width / 2 + margin, std::abs(std::remainder(arc.middle, 2 * kHalfTurn)));
  // Within an arc, an end that was filmed only from above is shown only from above.
  constexpr int kSteps = 16;
  const double window = limits.yaw < kHalfTurn ? kHalfTurn / 30 : 2 * kHalfTurn;
  for (int step = 0; step <= kSteps; ++step) {
    const double yaw = limits.yaw * (2.0 * step / kSteps - 1);
    const Vec3d ahead = std::cos(yaw) * limits.heading + std::sin(yaw) * cross(limits.heading, up);
    const auto apart = [&](Vec3d direction) {
      return std::acos(clamped(dot(across(up, direction), ahead), -1.0, 1.0));
    };
    const double reach = std::ranges::min(mapped(directions, apart)) + window;
    std::vector<double> pitches;
    for (const Vec3d direction : directions) {
      if (apart(direction) <= reach)
        pitches.push_back(std::asin(clamped(dot(direction, up), -1.0, 1.0)));
    }
    limits.pitch.push_back(
        {std::ranges::min(pitches) - margin, std::ranges::max(pitches) + margin});
  }
}

}  // namespace

PageLimits limits_of(std::span<const View> all, const Scenery& scenery, const Orbit& orbit,
                     const Orbit& home, bool is_cut) {
  const std::vector<View> views = without_outlying(all);
  const Layout layout = layout_of(views, scenery);
  const double distance = length(orbit.eye - orbit.centre);
  // An orbit that keeps to one camera does so because something is in the way.
  const bool circles = is_cut || length(orbit.centre - layout.centre) < 0.05 * distance;
  std::vector<Vec3d> directions;
  for (const View& view : views) {
    if (!circles) {
      directions.push_back(view.camera.rotation.z);
    } else if (pixel_of(view.camera, orbit.centre)) {
      directions.push_back(normalized(orbit.centre - view.camera.position()));
    }
  }
  PageLimits limits{.circles_subject = circles};
  limit_angles(limits, directions, home, circles ? 3 : 15);
  if (circles) {
    limits.post = orbit.centre;
    limits.tether = greater(0.4 * distance, length(home.centre - limits.post));
  } else {
    const bool is_aerial = looks_down(views, orbit.up);
    limits.post =
        median_point(mapped(views, [](const View& view) { return view.camera.position(); }));
    limits.tether =
        greater(layout.extent + (is_aerial ? 3 : 0.25) * distance, length(home.eye - limits.post));
    limits.starts_flying = !is_aerial;
  }
  const double first = length(home.eye - home.centre);
  const double farthest = !circles ? 4 : is_cut ? 2 : 1.3;
  limits.distance = {lesser(0.15 * distance, first), greater(farthest * distance, first)};
  return limits;
}

}  // namespace splat

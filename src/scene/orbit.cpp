#include "scene/orbit.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/ranges.h"
#include "math/median.h"
#include "math/turns.h"
#include "model/region.h"
#include "scene/orbit_judge.h"
#include "scene/sight.h"

namespace splat {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

// All but the widest gap between the cameras, unless that is narrow enough to fly through.
Arc covered_arc(std::span<const View> views, const Layout& layout, Vec3d out) {
  const auto offsets =
      mapped(views, [&](const View& view) { return view.camera.position() - layout.centre; });
  const Arc arc = arc_of(offsets, layout.up, out);
  return arc.width < kTurn * 2 / 3 ? arc : Arc{};
}

// Round the point that the cameras look at.
Orbit round_subject(std::span<const View> views, const Layout& layout) {
  double height = 0;
  for (const View& view : views) {
    height += dot(view.camera.position() - layout.centre, layout.up);
  }
  const double sine =
      clamped(height / static_cast<double>(views.size()) / layout.distance, -0.9, 0.9);
  const Camera& first = views[0].camera;
  const Vec3d out = across(layout.up, first.position() - layout.centre);
  const Arc arc = covered_arc(views, layout, out);
  const Vec3d side = std::cos(arc.middle) * out + std::sin(arc.middle) * cross(layout.up, out);
  const Vec3d direction = sine * layout.up + std::sqrt(1 - sine * sine) * side;
  // The arc's ends are seen by few photos.
  const double degrees = arc.width < kTurn ? greater(0.8 * 360 * arc.width / kTurn, 10.0) : 360;
  return {layout.centre, layout.up, layout.centre + layout.distance * direction,
          first.fx / lesser(first.width, first.height), degrees};
}

// A small circle at the cameras' height, looking at the ground below its middle.
Orbit over_ground(std::span<const View> views, const Layout& layout, double height) {
  const auto places = mapped(views, [](const View& view) { return view.camera.position(); });
  const Vec3d typical = median_point(places);
  // The middle of a ring or of a winding strip may not have been seen.
  const Vec3d middle = std::ranges::min(places, {}, [&](Vec3d p) { return length(p - typical); });
  const Camera& first = views[0].camera;
  return {middle - height * layout.up, layout.up,
          middle + 0.25 * height * across(layout.up, first.rotation.y),
          first.fx / lesser(first.width, first.height)};
}

// The widest swing from one of the cameras, of those that see the most.
Orbit near_a_camera(std::span<const View> views, const Layout& layout, const Scenery& scenery,
                    OrbitJudge& judge) {
  constexpr size_t kTried = 16;
  std::vector<size_t> order(views.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return judge.outlook(i).share; });
  // Neighbours fail alike, so those that are tried are spread over the better half.
  const size_t stride = divide_up(divide_up<size_t>(order.size(), 2), kTried);
  for (size_t i = 0; i * stride < order.size(); ++i) order[i] = order[i * stride];
  order.resize(lesser(order.size(), kTried));
  Orbit orbit{};
  for (const double degrees : {90.0, 60.0, 40.0, 25.0, 15.0}) {
    for (const size_t i : order) {
      orbit = pose_at(views[i].camera, layout, scenery);
      orbit.degrees = degrees;
      if (judge.accepts(orbit, {.reach = 0.12, .nearness = 0.75})) return orbit;
    }
  }
  orbit = pose_at(views[order[0]].camera, layout, scenery);
  orbit.degrees = 6;
  return orbit;
}

}  // namespace

Arc arc_of(std::span<const Vec3d> directions, Vec3d up, Vec3d from) {
  std::vector<double> angles;
  for (const Vec3d direction : directions) {
    const double x = dot(direction, from);
    const double y = dot(direction, cross(up, from));
    if (std::hypot(x, y) > 0.4 * length(direction)) angles.push_back(std::atan2(y, x));
  }
  std::ranges::sort(angles);
  Arc arc;
  for (size_t i = 0; i < angles.size(); ++i) {
    const double width = i == 0 ? angles.back() - angles[0] : kTurn - (angles[i] - angles[i - 1]);
    if (width < arc.width) arc = {angles[i] + width / 2, width};
  }
  return arc;
}

Orbit orbit_of(std::span<const View> all, Vec3d up, const Scenery& scenery, Engine& engine) {
  constexpr size_t kMostJudges = 150;
  const std::vector<View> views = without_outlying(all);
  const Layout layout = layout_of(views, scenery, up);
  std::vector<View> some;
  for (size_t i = 0; i < views.size(); i += divide_up(views.size(), kMostJudges))
    some.push_back(views[i]);
  OrbitJudge judge(some, scenery, engine);
  const Orbit round = round_subject(views, layout);
  if (judge.is_blind() ||
      (has_subject(some, layout, scenery) && judge.accepts(round, {.reach = 1.2, .nearness = 0.5})))
    return round;
  if (looks_down(some, up)) return over_ground(views, layout, typical_depth(some, layout, scenery));
  return near_a_camera(some, layout, scenery, judge);
}

Orbit framing(const Orbit& orbit, const Splats& splats, SkyMark sky) {
  const std::vector<Vec3d> places = centres_of(splats, sky);
  const Vec3d middle = middle_of(places, orbit.up);
  const double radius =
      quantile_of(places, 0.998, [&](Vec3d place) { return length(place - middle); });
  if (radius == 0) return orbit;
  Orbit framed = orbit;
  framed.centre = middle;
  const double distance = 1.15 * radius * std::hypot(1, 2 * orbit.zoom);
  framed.eye = framed.centre + distance * normalized(orbit.eye - orbit.centre);
  if (orbit.degrees >= 360) return framed;
  // Splats on the side that was not filmed lie anywhere, so the outline says where the middle is.
  constexpr int kSide = 200;
  const Camera camera = camera_at(framed, kSide, kSide);
  const Raster<float> depth = Sight(splats, camera).picture().depth;
  std::vector<double> columns;
  for (size_t i = 0; i < depth.pixels.size(); ++i) {
    if (depth.pixels[i] < distance + radius)
      columns.push_back(static_cast<double>(i % kSide) + 0.5 - camera.cx);
  }
  const double aside = (quantile_of(columns, 0.005) + quantile_of(columns, 0.995)) / 2;
  return framed.moved({scaling_by(1), aside * distance / camera.fx * camera.rotation.x});
}

Orbit pose_at(const Camera& camera, const Layout& layout, const Scenery& scenery) {
  const Vec3d eye = camera.position();
  const double depth = scenery.from(camera).depth;
  double ahead = greater(camera.from_world(layout.centre).z, 0.25 * layout.distance);
  if (depth > 0 && (ahead > 1.5 * depth || ahead < depth / 1.5)) ahead = depth;
  // Straight down, the photo's own top says which way round the picture goes.
  Vec3d forward = camera.rotation.z;
  if (dot(forward, layout.up) < -0.99) {
    forward = normalized(0.02 * across(layout.up, -1.0 * camera.rotation.y) - layout.up);
  }
  return {eye + ahead * forward, layout.up, eye, camera.fx / lesser(camera.width, camera.height)};
}

Orbit orbit_of(const Splats& splats, Vec3d up) {
  const Vec3d centre{median_of(splats.means, &Vec3f::x), median_of(splats.means, &Vec3f::y),
                     median_of(splats.means, &Vec3f::z)};
  const double spread = quantile_of(splats.means, 0.75,
                                    [&](Vec3f mean) { return length(mean.as<double>() - centre); });
  const double radius = spread > 0 ? spread : 1;
  return {centre, up, centre + radius * (1.5 * up + 3.0 * across(up, {1, -1, -1})), 1.0};
}

std::vector<View> orbit_views(const Orbit& orbit, int frames, int size) {
  const Vec3d up = normalized(orbit.up);
  const Vec3d offset = orbit.eye - orbit.centre;
  const Vec3d rise = dot(offset, up) * up;
  std::vector<View> views;
  for (int frame = 0; frame < frames; ++frame) {
    const double phase = kTurn * frame / frames;
    const double angle =
        orbit.degrees < 360 ? orbit.degrees / 720 * kTurn * std::sin(phase) : phase;
    const Vec3d turned =
        rise + std::cos(angle) * (offset - rise) + std::sin(angle) * cross(up, offset);
    const Vec3d forward = normalized(-1.0 * turned);
    const Vec3d down = across(forward, -1.0 * up);
    const Mat3<double> rotation{cross(down, forward), down, forward};
    const double focal = orbit.zoom * size;
    views.push_back({fmt::format("{:04}", frame),
                     {size, size, focal, focal, size / 2.0, size / 2.0, rotation,
                      -1.0 * (rotation * (orbit.centre + turned))}});
  }
  return views;
}

Camera camera_at(const Orbit& pose, int width, int height) {
  Camera camera = orbit_views(pose, 1, lesser(width, height)).front().camera;
  camera.width = width;
  camera.height = height;
  camera.cx = width / 2.0;
  camera.cy = height / 2.0;
  return camera;
}

}  // namespace splat

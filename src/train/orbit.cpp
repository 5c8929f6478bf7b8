#include "train/orbit.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "train/layout.h"

namespace splat {
namespace {

// A unit vector at right angles to `up`: towards `wish`, unless that is along `up`.
Vec3d across(Vec3d up, Vec3d wish) {
  const Vec3d flat = wish - dot(wish, up) * up;
  if (length(flat) > 1e-6 * length(wish)) return normalized(flat);
  return normalized(cross(up, std::fabs(up.x) < 0.9 ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0}));
}

constexpr double kTurn = 2 * std::numbers::pi;

// In radians about `up`, from `out`.
struct Arc {
  double middle = 0;
  double width = kTurn;
};

// All but the widest gap between the cameras, unless that is narrow enough to fly through.
Arc covered_arc(std::span<const View> views, const Layout& layout, Vec3d out) {
  std::vector<double> angles;
  for (const View& view : views) {
    const Vec3d offset = view.camera.position() - layout.centre;
    const double x = dot(offset, out);
    const double y = dot(offset, cross(layout.up, out));
    // A camera overhead is on no side.
    if (std::hypot(x, y) > 0.4 * length(offset)) angles.push_back(std::atan2(y, x));
  }
  std::ranges::sort(angles);
  Arc arc;
  for (size_t i = 0; i < angles.size(); ++i) {
    const double width = i == 0 ? angles.back() - angles[0] : kTurn - (angles[i] - angles[i - 1]);
    if (width < arc.width) arc = {angles[i] + width / 2, width};
  }
  return arc.width < kTurn * 2 / 3 ? arc : Arc{};
}

template <class Value>
double quantile(const Splats& splats, double share, const Value& value_of) {
  if (splats.size() == 0) return 0;
  std::vector<double> values(splats.size());
  std::ranges::transform(splats.means, values.begin(), value_of);
  const auto place = values.begin() + static_cast<int>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace

Orbit orbit_of(std::span<const View> views) {
  const Layout layout = layout_of(views);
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

Orbit orbit_of(const Splats& splats, Vec3d up) {
  const Vec3d centre{quantile(splats, 0.5, &Vec3f::x), quantile(splats, 0.5, &Vec3f::y),
                     quantile(splats, 0.5, &Vec3f::z)};
  const double spread =
      quantile(splats, 0.75, [&](Vec3f mean) { return length(mean.as<double>() - centre); });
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

}  // namespace splat

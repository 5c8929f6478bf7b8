#include "scene/camera_path.h"

#include <fmt/format.h>

#include <algorithm>
#include <valarray>

#include "model/edit.h"
#include "splat/error.h"
#include "train/layout.h"

namespace splat {
namespace {

// Position in units of `distance`, quaternion, log focal lengths, principal point in pictures.
// Each is scaled so that a change of 1 moves the picture about as much as a radian's turn.
using State = std::valarray<double>;

State state_of(const Camera& camera, double distance) {
  const Vec3d p = (1 / distance) * camera.position();
  const Quat<double> q = 2.0 * quaternion_of(camera.rotation, 1);
  return {p.x,
          p.y,
          p.z,
          q.w,
          q.x,
          q.y,
          q.z,
          std::log(camera.fx),
          std::log(camera.fy),
          camera.cx / camera.width,
          camera.cy / camera.height};
}

Camera camera_of(const State& s, double distance, int width, int height) {
  const Mat3<double> rotation = rotation_matrix(Quat<double>{s[3], s[4], s[5], s[6]});
  return {width,          height,
          std::exp(s[7]), std::exp(s[8]),
          s[9] * width,   s[10] * height,
          rotation,       -distance * (rotation * Vec3d{s[0], s[1], s[2]})};
}

double apart(const State& a, const State& b) { return std::sqrt(((a - b) * (a - b)).sum()); }

struct Knot {
  State state;
  double time = 0;
  State velocity = State(state.size());
};

std::vector<Knot> knots_of(std::span<const View> stops, double distance) {
  std::vector<Knot> knots{{state_of(stops[0].camera, distance)}};
  for (const View& stop : stops.subspan(1)) {
    const Knot& last = knots.back();
    State state = state_of(stop.camera, distance);
    // A quaternion and its opposite are one rotation. The nearer turns the short way.
    State opposite = state;
    for (int i = 3; i < 7; ++i) opposite[i] = -state[i];
    if (apart(opposite, last.state) < apart(state, last.state)) state = opposite;
    if (const double leg = apart(state, last.state); leg > 1e-9) {
      knots.push_back({state, last.time + leg});
    }
  }
  // Time follows distance, so each leg's mean velocity has length 1, and a short leg cannot loop.
  for (size_t i = 1; i + 1 < knots.size(); ++i) {
    const auto mean_velocity = [&](size_t from) -> State {
      return (knots[from + 1].state - knots[from].state) /
             (knots[from + 1].time - knots[from].time);
    };
    knots[i].velocity = 0.5 * (mean_velocity(i - 1) + mean_velocity(i));
  }
  return knots;
}

// A cubic Hermite spline.
State state_at(const std::vector<Knot>& knots, double time) {
  const auto next =
      std::ranges::lower_bound(knots.begin() + 1, knots.end() - 1, time, {}, &Knot::time);
  const Knot& a = *(next - 1);
  const Knot& b = *next;
  const double leg = b.time - a.time;
  const double t = (time - a.time) / leg;
  return a.state + t * t * (3 - 2 * t) * (b.state - a.state) +
         leg * t * (1 - t) * ((1 - t) * a.velocity - t * b.velocity);
}

}  // namespace

Camera with_size(Camera camera, int width, int height) {
  const double scale =
      static_cast<double>(std::min(width, height)) / std::min(camera.width, camera.height);
  camera.fx *= scale;
  camera.fy *= scale;
  camera.cx = width / 2.0 + scale * (camera.cx - camera.width / 2.0);
  camera.cy = height / 2.0 + scale * (camera.cy - camera.height / 2.0);
  camera.width = width;
  camera.height = height;
  return camera;
}

double path_seconds(size_t stops) {
  return std::clamp(2 * static_cast<double>(stops - 1), 4.0, 20.0);
}

Flight flight_through(std::span<const View> stops) {
  const double distance = layout_of(stops).distance;
  std::vector<Knot> knots = knots_of(stops, distance);
  if (knots.size() < 2) throw UsageError("a path needs at least two different cameras");
  return [distance, knots = std::move(knots), first = stops[0].camera](double share) {
    return camera_of(state_at(knots, knots.back().time * share), distance, first.width,
                     first.height);
  };
}

std::vector<View> views_along(const Flight& flight, int frames) {
  std::vector<View> views(frames);
  for (int frame = 0; frame < frames; ++frame) {
    views[frame] = {fmt::format("{:04}", frame),
                    flight(static_cast<double>(frame) / std::max(frames - 1, 1))};
  }
  return views;
}

}  // namespace splat

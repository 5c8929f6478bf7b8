#include "train/layout.h"

namespace splat {
namespace {

// For a symmetric matrix.
Vec3d solve(const Mat3<double>& m, Vec3d b) {
  const Mat3<double> adjugate{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
  return (1 / dot(m.x, adjugate.x)) * (adjugate * b);
}

// People tilt a camera but keep its X axis level, so this takes out of `guess` whatever lies along
// those axes. Cameras that all face one way leave it as it is.
Vec3d levelled(std::span<const View> views, Vec3d guess) {
  const double pull = 0.003 * static_cast<double>(views.size());
  Mat3<double> m{{pull, 0, 0}, {0, pull, 0}, {0, 0, pull}};
  for (const View& view : views) {
    const Vec3d axis = view.camera.rotation.x;
    m = {m.x + axis.x * axis, m.y + axis.y * axis, m.z + axis.z * axis};
  }
  return normalized(solve(m, guess));
}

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

}  // namespace

Layout layout_of(std::span<const View> views) {
  const double share = 1.0 / static_cast<double>(views.size());
  Vec3d mean{};
  Vec3d forward{};
  Vec3d down{};
  for (const View& view : views) {
    mean += share * view.camera.position();
    forward += share * view.camera.rotation.z;
    down += share * view.camera.rotation.y;
  }
  Layout layout{};
  for (const View& view : views) {
    layout.extent = greater(layout.extent, 1.1 * length(view.camera.position() - mean));
  }
  if (layout.extent <= 1e-9 * greater(length(mean), 1.0)) layout.extent = 1;
  layout.centre = meeting_point(views, mean + 4 * layout.extent * forward);
  for (const View& view : views) {
    layout.distance += share * length(view.camera.position() - layout.centre);
  }
  layout.distance = greater(layout.distance, 0.5 * layout.extent);
  layout.up = -1.0 * (length(down) > 1e-6 ? levelled(views, down) : views[0].camera.rotation.y);
  return layout;
}

}  // namespace splat

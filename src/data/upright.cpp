#include "data/upright.h"

#include <utility>

namespace splat {

Vec3d shown_top(Turn turn) {
  return (reverses_rows(turn) ? 1.0 : -1.0) * (swaps_sides(turn) ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0});
}

View turned(View view, Turn turn) {
  Camera& camera = view.camera;
  if (swaps_sides(turn)) {
    std::swap(camera.width, camera.height);
    std::swap(camera.fx, camera.fy);
    std::swap(camera.cx, camera.cy);
    std::swap(camera.rotation.x, camera.rotation.y);
    std::swap(camera.translation.x, camera.translation.y);
  }
  const auto reverse = [](Vec3d& axis, double& offset, double& centre, int size) {
    axis = -1.0 * axis;
    offset = -offset;
    centre = size - centre;
  };
  if (reverses_columns(turn))
    reverse(camera.rotation.x, camera.translation.x, camera.cx, camera.width);
  if (reverses_rows(turn))
    reverse(camera.rotation.y, camera.translation.y, camera.cy, camera.height);
  view.up = shown_top(Turn::kNone);
  return view;
}

}  // namespace splat

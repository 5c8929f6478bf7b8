#include "viewer/staging.h"

namespace splat::viewer {

Orbit pose_at(const Camera& camera, const Layout& layout) {
  const Vec3d eye = camera.position();
  const double ahead = greater(camera.from_world(layout.centre).z, 0.25 * layout.distance);
  return {eye + ahead * camera.rotation.z, layout.up, eye,
          camera.fx / lesser(camera.width, camera.height)};
}

Camera camera_at(const Orbit& pose, int width, int height) {
  Camera camera = orbit_views(pose, 1, lesser(width, height)).front().camera;
  camera.width = width;
  camera.height = height;
  camera.cx = width / 2.0;
  camera.cy = height / 2.0;
  return camera;
}

}  // namespace splat::viewer

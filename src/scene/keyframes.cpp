#include "scene/keyframes.h"

#include <algorithm>

#include "base/ranges.h"
#include "data/json_pose.h"
#include "scene/camera_path.h"
#include "scene/orbit.h"

namespace splat {

Keyframes read_keyframes(const JsonReader& file) {
  constexpr size_t kMost = 1000;
  file.require_version(1);
  file.allow_only({"version", "seconds", "keyframes"});
  const JsonReader list = file.member("keyframes");
  Keyframes keyframes{mapped(list.items(), read_pose)};
  const size_t count = keyframes.poses.size();
  if (count < 2 || count > kMost) list.fail("must hold from 2 to 1000 views");
  const std::optional<JsonReader> seconds = file.find("seconds");
  keyframes.seconds = seconds ? seconds->number() : path_seconds(count);
  if (keyframes.seconds < 0.1 || keyframes.seconds > 300) seconds->fail("must be from 0.1 to 300");
  return keyframes;
}

std::vector<View> keyframe_views(const Keyframes& keyframes, int frames, int width, int height) {
  const std::vector<View> stops = mapped(
      keyframes.poses, [&](const Orbit& pose) { return View{"", camera_at(pose, width, height)}; });
  std::vector<View> views = views_along(flight_through(stops), frames);
  const Vec3d up = keyframes.poses.front().up;
  const auto is_upright = [&](const Orbit& pose) { return dot(pose.up, up) > 0.9999; };
  if (!std::ranges::all_of(keyframes.poses, is_upright)) return views;
  for (View& view : views) {
    Camera& camera = view.camera;
    const Vec3d eye = camera.position();
    // Straight up or down there is no horizon.
    if (length(cross(camera.rotation.z, up)) < 0.1) continue;
    camera = camera_at({eye + camera.rotation.z, up, eye, camera.fx / lesser(width, height)}, width,
                       height);
  }
  return views;
}

}  // namespace splat

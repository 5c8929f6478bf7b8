#ifndef SPLAT_MATH_PINHOLE_H
#define SPLAT_MATH_PINHOLE_H

#include "math/rotation.h"

#include "math/shared.h"

// A camera with +X right, +Y down and +Z forward. Pixel (i, j) has its centre at (i + 0.5, j +
// 0.5).
GENERIC struct Pinhole {
  int width, height;
  real fx, fy, cx, cy;
  real3x3 rotation;  // With `translation`: camera from world.
  real3 translation;

#ifdef __cplusplus
  [[nodiscard]] SPLAT_HOST_DEVICE real3 from_world(real3 point) const {
    return camera_from_world(*this, point);
  }
  // In the camera's frame, to a depth of 1 at the pixel's centre.
  [[nodiscard]] SPLAT_HOST_DEVICE real3 ray_through(int x, int y) const {
    return {(real(x) + real(0.5) - cx) / fx, (real(y) + real(0.5) - cy) / fy, 1};
  }
  [[nodiscard]] SPLAT_HOST_DEVICE real3 position() const {
    return real(-1) * (translation * rotation);
  }
  // Takes each point p in the camera's frame to about p + turn × p + shift.
  [[nodiscard]] Pinhole moved(real3 turn, real3 shift) const {
    const real3x3 by = rotation_matrix(Quat<real>{2, turn.x, turn.y, turn.z});
    Pinhole camera = *this;
    camera.rotation = {by.x * rotation, by.y * rotation, by.z * rotation};
    camera.translation = by * translation + shift;
    return camera;
  }

  template <class U>
  [[nodiscard]] Pinhole<U> as() const {
    return {width,
            height,
            static_cast<U>(fx),
            static_cast<U>(fy),
            static_cast<U>(cx),
            static_cast<U>(cy),
            rotation.template as<U>(),
            translation.template as<U>()};
  }
  bool operator==(const Pinhole&) const = default;
#endif
};

FORMULA real3 camera_from_world(IN(Pinhole) camera, real3 point) {
  return mul(camera.rotation, point) + camera.translation;
}

#include "math/shared_end.h"
#endif

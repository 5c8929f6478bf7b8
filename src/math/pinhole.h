#pragma once

#include "math/rotation.h"

namespace splat {

// A camera with +X right, +Y down and +Z forward. Pixel (i, j) has its centre at (i + 0.5, j +
// 0.5).
template <class T>
struct Pinhole {
  int width, height;
  T fx, fy, cx, cy;
  Mat3<T> rotation;  // With `translation`: camera from world.
  Vec3<T> translation;

  [[nodiscard]] SPLAT_HOST_DEVICE Vec3<T> from_world(Vec3<T> point) const {
    return rotation * point + translation;
  }
  [[nodiscard]] SPLAT_HOST_DEVICE Vec3<T> position() const {
    return T(-1) * (translation * rotation);
  }
  // Takes each point p in the camera's frame to about p + turn × p + shift.
  [[nodiscard]] Pinhole moved(Vec3<T> turn, Vec3<T> shift) const {
    const Mat3<T> by = rotation_matrix(Quat<T>{2, turn.x, turn.y, turn.z});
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
};

}  // namespace splat

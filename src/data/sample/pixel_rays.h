// The rays that a camera sends through its pixels.
#pragma once

#include <optional>

#include "camera/camera.h"
#include "data/sample/shapes.h"

namespace splat::sample {

inline constexpr int kPixelRays = 13;

// One of kPixelRays even steps from -0.5 to 0.5.
inline float lattice_step(int i) {
  return (static_cast<float>(i % kPixelRays) + 0.5F) / kPixelRays - 0.5F;
}

// A pixel's rays lie on a lattice that is `width` pixels wide.
inline Vec2<float> lattice_offset(int i, float width) {
  return {width * lattice_step(i), width * lattice_step(5 * i + 2)};
}

class PixelRays {
 public:
  explicit PixelRays(const Camera& camera)
      : camera_(camera.as<float>()), eye_(camera_.position()) {}

  // `offset` is from the pixel's centre, in pixels.
  [[nodiscard]] Ray through(int x, int y, Vec2<float> offset = {}) const {
    const Vec3f local{(static_cast<float>(x) + 0.5F + offset.x - camera_.cx) / camera_.fx,
                      (static_cast<float>(y) + 0.5F + offset.y - camera_.cy) / camera_.fy, 1};
    return {eye_, normalized(local * camera_.rotation)};
  }

  // The pixel that lies in a direction, if one does.
  [[nodiscard]] std::optional<Vec2<int>> pixel_towards(Vec3f direction) const {
    const Vec3f local = camera_.rotation * direction;
    if (local.z <= 0) return std::nullopt;
    const float x = camera_.fx * local.x / local.z + camera_.cx;
    const float y = camera_.fy * local.y / local.z + camera_.cy;
    if (x < 0 || y < 0 || x >= camera_.width || y >= camera_.height) return std::nullopt;
    return Vec2<int>{static_cast<int>(x), static_cast<int>(y)};
  }

  [[nodiscard]] Vec3f eye() const { return eye_; }
  // The angle between neighbouring pixels, at the centre.
  [[nodiscard]] float spacing() const { return 1 / camera_.fx; }

 private:
  Pinhole<float> camera_;
  Vec3f eye_;
};

}  // namespace splat::sample

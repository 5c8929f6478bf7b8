// The space that a capture's subject takes up.
#pragma once

#include <span>

#include "model/packing.h"
#include "scene/stand.h"

namespace splat {

// Over a stand, around the point that the cameras look at.
class Cubes {
 public:
  static constexpr int kSide = 128;
  static constexpr uint32_t kCount = kSide * kSide * kSide;

  Cubes(const Plane& plane, const Layout& layout);

  [[nodiscard]] double size() const { return size_; }
  [[nodiscard]] std::optional<uint32_t> holding(Vec3d point) const;
  [[nodiscard]] Vec3d middle_of(uint32_t cube) const;

 private:
  double size_;
  Mat3<double> axes_{};
  Vec3d corner_{};
};

class Body {
 public:
  // It is the thing on the stand that is most looked at, and any beside it that the cameras keep in
  // their frames as well. Throws Error if nothing stands there.
  Body(std::span<const Surface> surfaces, const Stand& stand, const Layout& layout);

  [[nodiscard]] double height() const { return height_; }
  [[nodiscard]] Vec3d middle() const {
    return (0.5F * (bounds_.low + bounds_.high)).as<double>() * axes_;
  }
  // Within a cube or so of its surface.
  [[nodiscard]] bool is_near(Vec3d point) const;
  // Within so many cubes of its bounds. A plain object's splats may lie anywhere inside it.
  [[nodiscard]] bool may_hold(Vec3d point, int margin = 3) const;

 private:
  [[nodiscard]] Vec3d raised(Vec3d point) const;
  void add(std::span<const uint32_t> cubes);

  Stand stand_;
  Cubes cubes_;
  std::vector<bool> is_near_;
  Mat3<double> axes_;
  Bounds bounds_;  // Along those.
  double height_ = 0;
};

}  // namespace splat

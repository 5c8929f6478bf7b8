#pragma once

#include <optional>

#include "io/images/image_io.h"
#include "math/vec.h"

namespace splat {

// OpenCV's radial and tangential terms, of which COLMAP's simpler models are special cases.
struct Distortion {
  double k1 = 0, k2 = 0, p1 = 0, p2 = 0;

  auto operator<=>(const Distortion&) const = default;
};

// How rays from a camera became the pixels of a photo of `size`. Conventions are those of Pinhole.
struct Lens {
  ImageSize size;
  double fx = 0, fy = 0, cx = 0, cy = 0;
  Distortion distortion;

  [[nodiscard]] bool distorts() const { return distortion != Distortion{}; }
  // Where the ray (x, y, 1) lands in the photo.
  [[nodiscard]] Vec2<double> project(Vec2<double> ray) const {
    const auto [k1, k2, p1, p2] = distortion;
    const auto [x, y] = ray;
    const double r2 = x * x + y * y;
    const double radial = 1 + r2 * (k1 + r2 * k2);
    return {fx * (x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)) + cx,
            fy * (y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)) + cy};
  }
  // The ray through the centre of a pixel, were there no distortion.
  [[nodiscard]] Vec2<double> pinhole_ray(int x, int y) const {
    return {(x + 0.5 - cx) / fx, (y + 0.5 - cy) / fy};
  }
  auto operator<=>(const Lens&) const = default;
};

// The lens of the same photo resized. Empty if no resizing that keeps its shape gives `size`.
std::optional<Lens> resized(const Lens& lens, ImageSize size);

// The widest lens with no distortion, and the same size and principal point, all of whose pixels
// the photo covers. Empty if there is none, as when the lens's solve went wild.
std::optional<Lens> undistorted(const Lens& lens);

}  // namespace splat

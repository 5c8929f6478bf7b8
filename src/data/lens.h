#pragma once

#include <optional>

#include "formats/images/image_io.h"
#include "math/vec.h"

namespace splat {

// How a ray meets the image plane, before Distortion.
enum class Projection : char {
  kPerspective,
  kFisheye,     // The radius is the angle from the axis.
  kFisheye624,  // The same, but the tangential and prism terms act on the radial term's result.
  kFov,
  kDivision,
  kUnified,
  kEquirectangular,  // Longitude and latitude, in radians.
  kEquisolid,        // The radius is twice the sine of half the angle from the axis.
  kDual,             // A blend of kPerspective and kFisheye.
};

// The polynomial terms of every format's models.
struct Distortion {
  double k1 = 0, k2 = 0, p1 = 0, p2 = 0;      // Radial, of r² and r⁴; tangential.
  double k3 = 0, k4 = 0, k5 = 0, k6 = 0;      // Radial, of r⁶ to r¹².
  double d1 = 0, d2 = 0, d3 = 0;              // The radial factor's divisor, of r² to r⁶.
  double sx1 = 0, sx2 = 0, sy1 = 0, sy2 = 0;  // Thin prism, of r² and r⁴.
  double p3 = 0, p4 = 0;                      // The tangential terms' factor, of r² and r⁴.

  [[nodiscard]] double radial(double r2) const {
    return (1 + r2 * (k1 + r2 * (k2 + r2 * (k3 + r2 * (k4 + r2 * (k5 + r2 * k6)))))) /
           (1 + r2 * (d1 + r2 * (d2 + r2 * d3)));
  }
  auto operator<=>(const Distortion&) const = default;
};

// How rays from a camera became the pixels of a photo of `size`. Conventions are those of Pinhole.
struct Lens {
  ImageSize size;
  double fx = 0, fy = 0, cx = 0, cy = 0;
  Distortion distortion;
  Projection projection = Projection::kPerspective;
  double alpha = 0;   // ω of kFov, k of kDivision, α of kUnified, kDual's share of kPerspective.
  double beta = 0;    // β of kUnified.
  double circle = 0;  // If not 0, the picture ends this many photo widths from the photo's centre.
  double skew = 0;    // Pixels to the right for each unit down the image plane.

  [[nodiscard]] bool distorts() const {
    return distortion != Distortion{} || projection != Projection::kPerspective || skew != 0;
  }
  // Where a ray lands in the photo. NaN if the lens has no image of it.
  [[nodiscard]] Vec2<double> pixel_of(Vec3d ray) const;
  // The same for the ray (x, y, 1).
  [[nodiscard]] Vec2<double> project(Vec2<double> ray) const { return pixel_of({ray.x, ray.y, 1}); }
  // Whether the photo shows what lies along a ray.
  [[nodiscard]] bool sees(Vec3d ray) const;
  // The ray through the centre of a pixel, were there no distortion.
  [[nodiscard]] Vec2<double> pinhole_ray(int x, int y) const {
    return {(x + 0.5 - cx) / fx, (y + 0.5 - cy) / fy};
  }
  auto operator<=>(const Lens&) const = default;
};

// False for a lens whose numbers are not finite or whose focal length is not positive.
bool is_possible(const Lens& lens);

// The lens of a photo that spans 360° by 180°.
Lens equirectangular(ImageSize size);

// The lens of the same photo resized. Empty if no resizing that keeps its shape gives `size`.
std::optional<Lens> resized(const Lens& lens, ImageSize size);

// The widest lens with no distortion, and the same size and principal point, all of whose pixels
// the photo covers. Empty if there is none, as when the lens's solve went wild.
std::optional<Lens> undistorted(const Lens& lens);

}  // namespace splat

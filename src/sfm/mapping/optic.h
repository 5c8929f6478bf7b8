// A lens while it is being solved for.
#pragma once

#include "sfm/mapping/algebra.h"
#include "sfm/reconstruction.h"

namespace splat::sfm {

// kLast is how much taller than wide a pixel's focal length is, or a fisheye's third radial term.
enum Term : uint8_t { kFocal, kK1, kK2, kCentreX, kCentreY, kLast };

struct Optic {
  Projection projection = Projection::kPerspective;
  ImageSize size;
  Vector<6> terms = Vector<6>::Zero();
  Vector<6> expected = Vector<6>::Zero();  // Where the terms stay if the pictures leave them open.
  bool is_focal_known = false;
  bool is_cropped = false;  // Then its principal point may be anywhere.

  Optic() = default;
  Optic(Projection kind, ImageSize pixels, double focal);

  [[nodiscard]] double focal() const { return terms[kFocal]; }
  [[nodiscard]] double side() const { return std::max(size.width, size.height); }
  // Limits on errors are multiples of this many pixels, as large pictures are seldom as sharp.
  [[nodiscard]] double grain() const { return std::max(side() / 1000, 0.7); }
  [[nodiscard]] double grain_angle() const { return grain() / focal(); }

  // Of length 1.
  [[nodiscard]] Vector3d ray(const Vector2d& pixel) const;

  struct Derivatives {
    Matrix<2, 3> by_point;
    Matrix<2, 6> by_terms;
  };
  // From `pixel` to where a point in the camera's frame lands. Empty if it is behind the lens.
  [[nodiscard]] std::optional<Vector2d> miss(const Vector3d& point, const Vector2d& pixel,
                                             Derivatives* derivatives = nullptr) const;

  // Whether it is a perspective lens whose distortion a change of focal length would all but match.
  [[nodiscard]] bool is_straight() const;

  // Whether the principal point lies further out than any lens maker would leave it.
  [[nodiscard]] bool is_off_centre() const {
    return (terms - expected).segment<2>(kCentreX).norm() > 0.025 * side();
  }

  [[nodiscard]] Lens lens() const;
};

}  // namespace splat::sfm

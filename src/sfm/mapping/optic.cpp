#include "sfm/mapping/optic.h"

namespace splat::sfm {
namespace {

// The factor by which distortion stretches a radius, and its derivative by the squared radius.
std::pair<double, double> stretch_at(const Optic& optic, double r2) {
  const double k1 = optic.terms[kK1];
  const double k2 = optic.terms[kK2];
  const double k3 = optic.projection == Projection::kFisheye ? optic.terms[kLast] : 0;
  return {1 + r2 * (k1 + r2 * (k2 + r2 * k3)), k1 + r2 * (2 * k2 + r2 * 3 * k3)};
}

double aspect_of(const Optic& optic) {
  return optic.projection == Projection::kPerspective ? 1 + optic.terms[kLast] : 1;
}

// Measured on the sphere, or the poles would count for more than the horizon.
Vector2d panorama_miss(const Optic& optic, const Vector3d& point, const Vector2d& pixel,
                       Optic::Derivatives* derivatives) {
  const Lens lens = equirectangular(optic.size);
  const double level = std::max(point.x() * point.x() + point.z() * point.z(), 1e-24);
  const double across = std::sqrt(level);
  const double latitude = (pixel.y() - lens.cy) / lens.fy;
  const double east = optic.focal() * std::cos(latitude);
  if (derivatives != nullptr) {
    const double down = optic.focal() / (point.squaredNorm() * across);
    derivatives->by_point << east * point.z() / level, 0, -east * point.x() / level,
        -down * point.x() * point.y(), down * level, -down * point.z() * point.y();
    derivatives->by_terms.setZero();
  }
  const double longitude = std::atan2(point.x(), point.z()) - (pixel.x() - lens.cx) / lens.fx;
  return {east * std::remainder(longitude, 2 * std::numbers::pi),
          optic.focal() * (std::atan2(point.y(), across) - latitude)};
}

}  // namespace

Optic::Optic(Projection kind, ImageSize pixels, double focal) : projection(kind), size(pixels) {
  if (kind == Projection::kEquirectangular) focal = equirectangular(size).fx;
  terms << focal, 0, 0, size.width / 2.0, size.height / 2.0, 0;
  expected = terms;
}

Vector3d Optic::ray(const Vector2d& pixel) const {
  const double x = (pixel.x() - terms[kCentreX]) / focal();
  if (projection == Projection::kEquirectangular) {
    const double y = (pixel.y() - terms[kCentreY]) / equirectangular(size).fy;
    return {std::sin(x) * std::cos(y), std::sin(y), std::cos(x) * std::cos(y)};
  }
  const double y = (pixel.y() - terms[kCentreY]) / (focal() * aspect_of(*this));
  const double seen = std::max(std::sqrt(x * x + y * y), 1e-12);
  double radius = seen;
  for (int step = 0; step < 12; ++step) {
    const auto [stretch, slope] = stretch_at(*this, radius * radius);
    const double growth = stretch + 2 * radius * radius * slope;
    if (growth < 0.05) break;  // The polynomial turns back before it reaches this pixel.
    const double change = (radius * stretch - seen) / growth;
    radius -= change;
    if (std::abs(change) < 1e-4) break;  // What is left is about its square.
  }
  if (projection == Projection::kPerspective) {
    return Vector3d(x * radius / seen, y * radius / seen, 1).normalized();
  }
  const double sine = std::sin(radius) / seen;
  return {x * sine, y * sine, std::cos(radius)};
}

std::optional<Vector2d> Optic::miss(const Vector3d& point, const Vector2d& pixel,
                                    Derivatives* derivatives) const {
  if (projection == Projection::kEquirectangular) {
    return panorama_miss(*this, point, pixel, derivatives);
  }
  // The point lands at `gain` times its x and y, before distortion.
  const Vector2d off_axis = point.head<2>();
  double gain = 0;
  Vector3d gain_by_point;
  if (projection == Projection::kPerspective) {
    if (!(point.z() > 0.02 * point.cwiseAbs().maxCoeff())) return std::nullopt;
    gain = 1 / point.z();
    gain_by_point = {0, 0, -gain * gain};
  } else {
    const double across = std::max(off_axis.norm(), 1e-7 * std::abs(point.z()));
    if (!(point.z() > -across)) return std::nullopt;
    gain = std::atan2(across, point.z()) / across;
    const double inverse = 1 / point.squaredNorm();
    gain_by_point << (point.z() * inverse - gain) / (across * across) * off_axis, -inverse;
  }
  const Vector2d plane = gain * off_axis;
  const double r2 = plane.squaredNorm();
  const auto [stretch, slope] = stretch_at(*this, r2);
  const Vector2d focals(focal(), focal() * aspect_of(*this));
  const Vector2d scaled = focals.cwiseProduct(plane);
  if (derivatives != nullptr) {
    Matrix<2, 3> plane_by_point = off_axis * gain_by_point.transpose();
    plane_by_point.diagonal().array() += gain;
    Matrix<2> by_plane = 2 * slope * scaled * plane.transpose();
    by_plane.diagonal() += stretch * focals;
    derivatives->by_point = by_plane * plane_by_point;
    Matrix<2, 6>& by_terms = derivatives->by_terms;
    by_terms.col(kFocal) = stretch / focal() * scaled;
    by_terms.col(kK1) = r2 * scaled;
    by_terms.col(kK2) = r2 * r2 * scaled;
    by_terms.middleCols<2>(kCentreX).setIdentity();
    by_terms.col(kLast) = projection == Projection::kFisheye
                              ? Vector2d(r2 * r2 * r2 * scaled)
                              : Vector2d(0, focal() * stretch * plane.y());
  }
  return stretch * scaled + terms.segment<2>(kCentreX) - pixel;
}

bool Optic::is_straight() const {
  constexpr double kNegligible = 0.25;  // Pixels.
  const double corner = std::hypot(size.width, size.height) / 2;
  const auto stretch = [&](double share) {
    return stretch_at(*this, square(share * corner / focal())).first;
  };
  const auto is_kept = [&](double share) {
    return std::abs(stretch(share) - stretch(0.8)) * share * corner < kNegligible;
  };
  return projection == Projection::kPerspective &&
         std::ranges::all_of(std::array{0.3, 0.5, 1.0}, is_kept);
}

Lens Optic::lens() const {
  if (projection == Projection::kEquirectangular) return equirectangular(size);
  return {.size = size,
          .fx = focal(),
          .fy = focal() * aspect_of(*this),
          .cx = terms[kCentreX],
          .cy = terms[kCentreY],
          .distortion = {.k1 = terms[kK1],
                         .k2 = terms[kK2],
                         .k3 = projection == Projection::kFisheye ? terms[kLast] : 0},
          .projection = projection};
}

}  // namespace splat::sfm

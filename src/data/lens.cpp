#include "data/lens.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace splat {
namespace {

// Bounds on the undistorted focal length, relative to the lens's own.
constexpr double kWidestZoom = 0.5;
constexpr double kNarrowestZoom = 4;
// Places along each edge at which the border is checked. It curves gently between them.
constexpr int kEdgeSamples = 64;

Lens zoomed_pinhole(const Lens& lens, double zoom) {
  return {lens.size, lens.fx * zoom, lens.fy * zoom, lens.cx, lens.cy, {}};
}

Vec2<double> on_image_plane(const Lens& lens, Vec3d ray) {
  const auto [x, y, z] = ray;
  const auto scaled = [&](double factor) { return Vec2<double>{ray.x * factor, ray.y * factor}; };
  if (lens.projection == Projection::kEquirectangular) {
    return {std::atan2(x, z), std::atan2(y, std::hypot(x, z))};
  }
  if (z <= 0) return scaled(NAN);
  if (lens.projection == Projection::kPerspective) return scaled(1 / z);
  const double r = std::max(std::hypot(x, y), 1e-12);
  const double alpha = lens.alpha;
  switch (lens.projection) {
    case Projection::kFov:
      return scaled(alpha == 0 ? 1 / z : std::atan(2 * r / z * std::tan(alpha / 2)) / (r * alpha));
    case Projection::kDivision:
      return scaled(2 / (z + std::sqrt(z * z - 4 * alpha * r * r)));
    case Projection::kUnified: {
      const double divisor = alpha * std::sqrt(lens.beta * r * r + z * z) + (1 - alpha) * z;
      return scaled(divisor > 0 ? 1 / divisor : NAN);
    }
    case Projection::kEquisolid:
      return scaled(2 * std::sin(std::atan2(r, z) / 2) / r);
    case Projection::kDual:
      return scaled(alpha / z + (1 - alpha) * std::atan2(r, z) / r);
    default:
      return scaled(std::atan2(r, z) / r);
  }
}

// Beyond some radius the polynomial may turn back, and land far rays inside the photo again.
bool folds_within(const Distortion& distortion, Vec2<double> point) {
  constexpr int kSteps = 32;
  const double reach = std::hypot(point.x, point.y);
  double last = 0;
  for (int i = 1; i <= kSteps; ++i) {
    const double r = reach * i / kSteps;
    const double distorted = r * distortion.radial(r * r);
    if (distorted < last) return true;
    last = distorted;
  }
  return false;
}

bool covers(const Lens& lens, const Lens& pinhole) {
  const auto [width, height] = lens.size;
  const auto lands_inside = [&](int x, int y) {
    const Vec2<double> ray = pinhole.pinhole_ray(x, y);
    return lens.sees({ray.x, ray.y, 1});
  };
  for (int i = 0; i <= kEdgeSamples; ++i) {
    const int x = (width - 1) * i / kEdgeSamples;
    const int y = (height - 1) * i / kEdgeSamples;
    if (!lands_inside(x, 0) || !lands_inside(x, height - 1)) return false;
    if (!lands_inside(0, y) || !lands_inside(width - 1, y)) return false;
  }
  return true;
}

}  // namespace

Vec2<double> Lens::pixel_of(Vec3d ray) const {
  const Distortion& d = distortion;
  auto [x, y] = on_image_plane(*this, ray);
  double radial = d.radial(x * x + y * y);
  if (projection == Projection::kFisheye624) {
    x *= radial;
    y *= radial;
    radial = 1;
  }
  const double r2 = x * x + y * y;
  const Vec2<double> prism{r2 * (d.sx1 + r2 * d.sx2), r2 * (d.sy1 + r2 * d.sy2)};
  const double gain = 1 + r2 * (d.p3 + r2 * d.p4);
  const double p1 = gain * d.p1;
  const double p2 = gain * d.p2;
  const double right = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + prism.x;
  const double down = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + prism.y;
  return {fx * right + cx + skew * down, fy * down + cy};
}

bool Lens::sees(Vec3d ray) const {
  if (projection == Projection::kEquirectangular) return true;
  const auto [x, y] = pixel_of(ray);
  const double width = size.width;
  const double height = size.height;
  if (circle > 0 && std::hypot(x - width / 2, y - height / 2) > circle * width) return false;
  return x >= 0.5 && x <= width - 0.5 && y >= 0.5 && y <= height - 0.5 &&
         !folds_within(distortion, on_image_plane(*this, ray));
}

bool is_possible(const Lens& lens) {
  using Terms = std::array<double, sizeof(Distortion) / sizeof(double)>;
  double sum = lens.fx + lens.fy + lens.cx + lens.cy + lens.alpha + lens.beta + lens.skew;
  for (const double term : std::bit_cast<Terms>(lens.distortion)) sum += term;
  // Engines work in single precision, and square these.
  constexpr double kLargest = 1e9;
  return std::isfinite(sum) && std::min(lens.fx, lens.fy) > 1 / kLargest &&
         std::max({lens.fx, lens.fy, std::abs(lens.cx), std::abs(lens.cy)}) < kLargest;
}

Lens equirectangular(ImageSize size) {
  return {.size = size,
          .fx = size.width / (2 * std::numbers::pi),
          .fy = size.height / std::numbers::pi,
          .cx = size.width / 2.0,
          .cy = size.height / 2.0,
          .projection = Projection::kEquirectangular};
}

std::optional<Lens> resized(const Lens& lens, ImageSize size) {
  const double width = lens.size.width;
  const double height = lens.size.height;
  const double sx = size.width / width;
  const double sy = size.height / height;
  // Each side may have been rounded by a pixel, in whichever of the two sizes is the smaller.
  if (std::abs(sx - sy) > greater(1.0, sx) * (1 / width + 1 / height)) return std::nullopt;
  Lens fitted = lens;
  fitted.size = size;
  fitted.fx *= sx;
  fitted.fy *= sy;
  fitted.skew *= sx;
  fitted.cx *= sx;
  fitted.cy *= sy;
  return fitted;
}

std::optional<Lens> undistorted(const Lens& lens) {
  if (!is_possible(lens)) return std::nullopt;
  if (!lens.distorts()) return lens;

  double wide = kWidestZoom;
  double narrow = kNarrowestZoom;
  if (!covers(lens, zoomed_pinhole(lens, narrow))) return std::nullopt;
  while (narrow - wide > 1e-7) {
    const double zoom = (wide + narrow) / 2;
    (covers(lens, zoomed_pinhole(lens, zoom)) ? narrow : wide) = zoom;
  }
  return zoomed_pinhole(lens, narrow);
}

}  // namespace splat

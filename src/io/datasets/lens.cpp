#include "io/datasets/lens.h"

#include <cmath>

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

// Beyond some radius the polynomial may turn back, and land far rays inside the photo again.
bool folds_within(const Distortion& distortion, Vec2<double> ray) {
  const auto slope = [&](double r2) {
    return 1 + r2 * (3 * distortion.k1 + 5 * distortion.k2 * r2);
  };
  const double r2 = ray.x * ray.x + ray.y * ray.y;
  const double flattest = distortion.k2 > 0 ? -0.3 * distortion.k1 / distortion.k2 : r2;
  return slope(clamped(flattest, 0.0, r2)) <= 0;
}

bool covers(const Lens& lens, const Lens& pinhole) {
  const auto [width, height] = lens.size;
  const auto lands_inside = [&](int x, int y) {
    const Vec2<double> ray = pinhole.pinhole_ray(x, y);
    const Vec2<double> pixel = lens.project(ray);
    return pixel.x >= 0.5 && pixel.x <= lens.size.width - 0.5 && pixel.y >= 0.5 &&
           pixel.y <= lens.size.height - 0.5 && !folds_within(lens.distortion, ray);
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

std::optional<Lens> resized(const Lens& lens, ImageSize size) {
  const double width = lens.size.width;
  const double height = lens.size.height;
  const double sx = size.width / width;
  const double sy = size.height / height;
  // Each side may have been rounded by a pixel, in whichever of the two sizes is the smaller.
  if (std::abs(sx - sy) > greater(1.0, sx) * (1 / width + 1 / height)) return std::nullopt;
  return Lens{size, lens.fx * sx, lens.fy * sy, lens.cx * sx, lens.cy * sy, lens.distortion};
}

std::optional<Lens> undistorted(const Lens& lens) {
  if (!(lens.fx > 0 && lens.fy > 0 && std::isfinite(lens.fx + lens.fy + lens.cx + lens.cy))) {
    return std::nullopt;
  }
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

#include "scene/stand.h"

#include <algorithm>

#include "math/median.h"

namespace splat {

Stand stand_of(std::span<const Surface> surfaces, const Layout& layout) {
  std::vector<Vec3d> points;
  std::vector<Vec3d> aimed_at;
  double pixels = 0;
  double filled = 0;
  Vec3d towards_cameras{};
  for (const Surface& surface : surfaces) {
    pixels += static_cast<double>(surface.depth.pixels.size());
    towards_cameras += normalized(surface.camera.position() - layout.centre);
    surface.each_point([&](int x, int y, Vec3d point) {
      ++filled;
      if (x % 4 != 0 || y % 4 != 0 || length(point - layout.centre) > layout.distance) return;
      points.push_back(point);
      if (surface.off_centre(x, y) < 0.2) aimed_at.push_back(point);
    });
  }
  const double tolerance = 0.01 * layout.distance;
  const auto height = [](const Plane& plane, std::span<const Vec3d> some, double share) {
    return quantile_of(some, share, [&](Vec3d point) { return plane.height_of(point); });
  };
  const auto is_level = [&](const Plane& p) {
    return dot(p.normal, layout.up) > 0.97 && p.height_of(layout.centre) > -2 * tolerance;
  };
  // A plain table's splats lie far from it, and a patterned one's very near.
  std::optional<Plane> plane = ground_of(points, layout.up, tolerance, is_level);
  if (const auto rough = ground_of(points, layout.up, 2.5 * tolerance, is_level);
      rough && (!plane || plane->support < 0.6 * rough->support))
    plane = rough;
  if (filled < 0.7 * pixels) {
    // With nothing around it, a plane half way up an object is part of it, as a chair's seat is.
    if (plane && height(*plane, points, 0.01) < -6 * tolerance) plane.reset();
  } else if (!plane) {
    plane = ground_of(points, towards_cameras, 2 * tolerance,
                      [&](const Plane& p) { return std::abs(dot(p.normal, layout.up)) < 0.25; });
    // A facade is itself what is looked at.
    if (plane && height(*plane, aimed_at, 0.4) < 5 * tolerance) plane.reset();
  }
  if (!plane) return {{layout.up, dot(layout.up, layout.centre) - layout.distance}};
  std::erase_if(points, [&](Vec3d p) { return std::abs(plane->height_of(p)) > 3 * tolerance; });
  return {*plane, 3 * median_of(points, [&](Vec3d p) { return std::abs(plane->height_of(p)); })};
}

}  // namespace splat

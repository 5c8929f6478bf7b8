#include "model/region.h"

#include <algorithm>
#include <numbers>

#include "math/median.h"
#include "model/packing.h"

namespace splat {
namespace {

Vec3d turned_about(Vec3d axis, double degrees, Vec3d point) {
  const double angle = std::remainder(degrees, 360) * std::numbers::pi / 180;
  const Vec3d along = dot(axis, point) * axis;
  return along + std::cos(angle) * (point - along) + std::sin(angle) * cross(axis, point);
}

}  // namespace

Mat3<double> turn_by(Vec3d degrees) {
  // A row of a rotation is where its inverse takes that axis.
  const auto row = [&](Vec3d axis) {
    axis = turned_about({0, 0, 1}, -degrees.z, axis);
    axis = turned_about({0, 1, 0}, -degrees.y, axis);
    return turned_about({1, 0, 0}, -degrees.x, axis);
  };
  return {row({1, 0, 0}), row({0, 1, 0}), row({0, 0, 1})};
}

bool Box::holds(Vec3d point) const {
  const Vec3d centre = 0.5 * (low + high);
  const Vec3d p = turn ? centre + (point - centre) * *turn : point;
  return low.x <= p.x && p.x <= high.x && low.y <= p.y && p.y <= high.y && low.z <= p.z &&
         p.z <= high.z;
}

std::optional<Extents> extents_of(const Splats& splats, SkyMark sky) {
  std::vector<Vec3f> centres = splats.means;
  std::erase_if(centres, [&](Vec3f centre) { return sky.holds(centre); });
  if (centres.empty()) return std::nullopt;
  const auto corner = [&](double share) {
    return Vec3d{quantile_of(centres, share, &Vec3f::x), quantile_of(centres, share, &Vec3f::y),
                 quantile_of(centres, share, &Vec3f::z)};
  };
  Bounds all;
  for (const Vec3f& centre : centres) all.include(centre);
  return Extents{{all.low.as<double>(), all.high.as<double>()}, {corner(0.05), corner(0.95)}};
}

}  // namespace splat

#include "model/region.h"

#include <algorithm>

#include "math/median.h"
#include "math/turns.h"
#include "model/edit.h"
#include "model/packing.h"

namespace splat {

Mat3<double> turn_by(Vec3d degrees) {
  const Vec3d within = each_of(degrees, [](double angle) { return std::remainder(angle, 360); });
  return product(turn_about({0, 0, 1}, within.z),
                 product(turn_about({0, 1, 0}, within.y), turn_about({1, 0, 0}, within.x)));
}

bool Box::holds(Vec3d point) const {
  const Vec3d centre = 0.5 * (low + high);
  const Vec3d p = turn ? centre + (point - centre) * *turn : point;
  return low.x <= p.x && p.x <= high.x && low.y <= p.y && p.y <= high.y && low.z <= p.z &&
         p.z <= high.z;
}

Box box_around(std::span<const Vec3d> points, double left_out) {
  const auto corner = [&](double share) {
    return Vec3d{quantile_of(points, share, &Vec3d::x), quantile_of(points, share, &Vec3d::y),
                 quantile_of(points, share, &Vec3d::z)};
  };
  return {corner(left_out), corner(1 - left_out)};
}

Vec3d middle_of(std::span<const Vec3d> points, Vec3d up) {
  const Mat3<double> axes = upright_from(up);
  const Box box = box_around(mapped(points, [&](Vec3d point) { return axes * point; }), 0.002);
  return 0.5 * (box.low + box.high) * axes;
}

std::vector<Vec3d> centres_of(const Splats& splats, SkyMark sky) {
  std::vector<Vec3d> centres;
  for (const Vec3f mean : splats.means) {
    if (!sky.holds(mean)) centres.push_back(mean.as<double>());
  }
  return centres;
}

std::optional<Extents> extents_of(const Splats& splats, SkyMark sky) {
  const std::vector<Vec3d> centres = centres_of(splats, sky);
  if (centres.empty()) return std::nullopt;
  Bounds all;
  for (const Vec3d centre : centres) all.include(centre.as<float>());
  return Extents{{all.low.as<double>(), all.high.as<double>()}, box_around(centres, 0.05)};
}

}  // namespace splat

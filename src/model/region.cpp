#include "model/region.h"

#include <algorithm>

#include "math/median.h"
#include "math/turns.h"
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

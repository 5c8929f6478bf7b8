// The ellipsoid of WGS 84. Earth-centred coordinates are in metres, with +Z through the North Pole
// and +X through longitude 0.
#pragma once

#include <numbers>

#include "camera/fix.h"
#include "math/vec.h"

namespace splat::earth {

inline constexpr double kRadians = std::numbers::pi / 180;
inline constexpr double kEquatorRadius = 6378137;
inline constexpr double kFlattening = 1 / 298.257223563;
inline constexpr double kSquaredEccentricity = kFlattening * (2 - kFlattening);

// From the surface to the Earth's axis, along the vertical.
inline double normal_radius(double latitude) {
  return kEquatorRadius / std::sqrt(1 - kSquaredEccentricity * std::pow(std::sin(latitude), 2));
}

// East, north and up, as rows.
inline Mat3<double> local_axes(const Fix& fix) {
  const double phi = kRadians * fix.latitude;
  const double lambda = kRadians * fix.longitude;
  const Vec3d east{-std::sin(lambda), std::cos(lambda), 0};
  const Vec3d up{std::cos(phi) * std::cos(lambda), std::cos(phi) * std::sin(lambda), std::sin(phi)};
  return {east, cross(up, east), up};
}

inline Vec3d centred(const Fix& fix) {
  const Vec3d up = local_axes(fix).z;
  const double radius = normal_radius(kRadians * fix.latitude);
  return (radius + fix.altitude.value_or(0)) * up -
         Vec3d{0, 0, kSquaredEccentricity * radius * up.z};
}

}  // namespace splat::earth

// For the host only.
#pragma once

#include <cmath>

namespace splat {

// Up to this light, sRGB's curve is a line.
inline constexpr double kSrgbToe = 0.0031308;

template <class T>
T srgb_of(T light) {
  if (light <= T(kSrgbToe)) return T(12.92) * light;
  return T(1.055) * std::pow(light, 1 / T(2.4)) - T(0.055);
}

template <class T>
T light_of(T srgb) {
  if (srgb <= T(0.04045)) return srgb / T(12.92);
  return std::pow((srgb + T(0.055)) / T(1.055), T(2.4));
}

}  // namespace splat

// A fair day. Colours are linear light, and +Z is up.
#pragma once

#include "math/vec.h"

namespace splat::sample {

inline constexpr Vec3f kSunward{0.48F, 0.6F, 0.64F};

// A gradient with clouds, at infinity. `blur` is a pixel's angle.
Vec3f sky_light(Vec3f direction, float blur);

// What a matte surface sends in every direction. Haze grows with the distance from the origin, and
// not from the eye, so that a point has the same colour in every view.
Vec3f surface_light(Vec3f colour, Vec3f point, Vec3f normal, bool is_sunlit);

}  // namespace splat::sample

// For tests only.
#pragma once

#include <random>

#include "model/packing.h"

namespace splat {

// Within the range of every format.
inline Splats random_splats(size_t count, int degree) {
  std::minstd_rand random(7);
  const auto number = [&] { return std::uniform_real_distribution<float>(-1, 1)(random); };
  const auto vector = [&] { return Vec3f{number(), number(), number()}; };
  Splats splats(count, degree);
  for (size_t i = 0; i < count; ++i) {
    splats.set_geometry(i, {3.0F * vector(),
                            2.0F * vector() - Vec3f{4, 4, 4},
                            {number(), number(), number(), number()},
                            6 * number()});
  }
  for (Vec3f& coefficient : splats.sh) coefficient = 0.9F * vector();
  return splats;
}

inline double largest_gap(Vec3f a, Vec3f b) {
  return largest(each_of(a - b, [](float v) { return std::abs(v); }));
}

// The angle between two rotations.
inline double radians_apart(Quat<float> first, Quat<float> second) {
  const Quat<double> a = unit_rotation(first);
  const Quat<double> b = unit_rotation(second);
  return 2 * std::acos(lesser(std::abs(a.w * b.w + a.x * b.x + a.y * b.y + a.z * b.z), 1.0));
}

}  // namespace splat

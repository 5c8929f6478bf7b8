#pragma once

#include <span>

#include "model/splats.h"

namespace splat {

// A view of `count` rows of `width` vectors, such as some of each splat's SH coefficients.
struct VectorRows {
  const Vec3f* first;
  size_t count;
  size_t width = 1;
  size_t stride = width;

  std::span<const Vec3f> operator[](size_t i) const { return {first + i * stride, width}; }
};

}  // namespace splat

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "math/vec.h"

namespace splat {

// Straight, not premultiplied, alpha. Values are used as stored, with no gamma conversion.
struct Rgba8 {
  uint8_t r, g, b, a;

  bool operator==(const Rgba8&) const = default;
};

// Exact where the pixel is transparent, so that plain background equals an empty render.
template <class T>
SPLAT_HOST_DEVICE Vec3<T> composite(Rgba8 pixel, Vec3<T> background) {
  const T alpha = T(pixel.a) * T(1.0 / 255);
  return (alpha * T(1.0 / 255)) * Vec3<T>{T(pixel.r), T(pixel.g), T(pixel.b)} +
         (1 - alpha) * background;
}

// Rows from the top, without padding.
template <class Pixel>
struct Raster {
  int width = 0;
  int height = 0;
  std::vector<Pixel> pixels;

  Raster() = default;
  Raster(int columns, int rows, Pixel fill = {})
      : width(columns), height(rows), pixels(static_cast<size_t>(columns) * rows, fill) {}

  Pixel& at(int x, int y) { return pixels[static_cast<size_t>(y) * width + x]; }
  [[nodiscard]] const Pixel& at(int x, int y) const {
    return pixels[static_cast<size_t>(y) * width + x];
  }
  bool operator==(const Raster&) const = default;
};

using Photo = Raster<Rgba8>;
using Image = Raster<Vec3f>;  // A render: RGB, not clamped.

}  // namespace splat

#pragma once

#include <algorithm>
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

// Clamps, and rounds to the nearest. A NaN becomes black.
SPLAT_HOST_DEVICE Rgba8 to_rgba8(Vec3f colour) {
  const auto byte = [](float value) {
    return static_cast<uint8_t>(value > 0 ? std::rint(lesser(value, 1.0F) * 255) : 0);
  };
  return {byte(colour.x), byte(colour.y), byte(colour.z), 255};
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
using Image = Raster<Vec3f>;   // A render: RGB, not clamped.
using Mask = Raster<uint8_t>;  // 1 where a pixel counts, 0 where it is ignored.

inline Photo to_photo(const Image& image) {
  Photo photo(image.width, image.height);
  std::ranges::transform(image.pixels, photo.pixels.begin(), to_rgba8);
  return photo;
}

// What lies along each pixel's ray.
struct DepthMap {
  Raster<float>
      depth;  // The splats' depths along the camera's axis, averaged as colours are, or 0.
  Raster<float> alpha;
};

}  // namespace splat

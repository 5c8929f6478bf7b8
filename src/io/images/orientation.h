// The EXIF orientations that swap a photo's width and height. No other can be told from sizes.
#pragma once

#include <libexif/exif-data.h>

#include <filesystem>
#include <memory>

#include "scene/image.h"

namespace splat {

// The values are those of the EXIF tag.
enum class Turn : char { kNone = 1, kTranspose = 5, kRight = 6, kTransverse = 7, kLeft = 8 };

using ExifPointer = std::unique_ptr<ExifData, void (*)(ExifData*)>;

// A JPEG's tags. Null or empty for any other file.
ExifPointer read_exif(const std::filesystem::path& path);

// How a JPEG asks to be turned. kNone for any other file.
Turn read_turn(const std::filesystem::path& path);

// The turn that undoes `turn`.
Turn inverse(Turn turn);

template <class Pixel>
Raster<Pixel> turned(Raster<Pixel> image, Turn turn) {
  if (turn == Turn::kNone) return image;
  const bool from_right = turn == Turn::kTransverse || turn == Turn::kLeft;
  const bool from_bottom = turn == Turn::kTransverse || turn == Turn::kRight;
  Raster<Pixel> result(image.height, image.width);
  for (int y = 0; y < result.height; ++y) {
    for (int x = 0; x < result.width; ++x) {
      result.at(x, y) =
          image.at(from_right ? image.width - 1 - y : y, from_bottom ? image.height - 1 - x : x);
    }
  }
  return result;
}

}  // namespace splat

// How a photo asks to be turned for showing.
#pragma once

#include "base/fs.h"
#include "camera/image.h"
#include "formats/images/exif.h"

namespace splat {

// The values are those of the EXIF tag.
enum class Turn : char { kNone = 1, kMirror, kHalf, kFlip, kTranspose, kRight, kTransverse, kLeft };

// Only these can be told from a photo's size.
constexpr bool swaps_sides(Turn turn) { return turn >= Turn::kTranspose; }
// Whether the top of the photo as shown is the last stored row or, if it swaps sides, column.
constexpr bool reverses_rows(Turn turn) {
  return turn == Turn::kHalf || turn == Turn::kFlip || turn >= Turn::kTransverse;
}
// Likewise for its left side.
constexpr bool reverses_columns(Turn turn) {
  return turn == Turn::kMirror || turn == Turn::kHalf || turn == Turn::kRight ||
         turn == Turn::kTransverse;
}
constexpr bool mirrors(Turn turn) {
  return swaps_sides(turn) != (reverses_rows(turn) != reverses_columns(turn));
}

struct PhotoTags {
  // Of a TIFF, only the orientation, make, model and focal lengths. Null or empty if the file has
  // none, or is no photo.
  ExifPointer exif{nullptr, exif_data_unref};
  bool is_decoded_upright = false;

  // How to turn read_photo()'s pixels for showing. kNone for HEIC and AVIF, which come upright.
  [[nodiscard]] Turn turn() const;
  // How to turn them into the other way in which a program may have taken the photo: as shown or,
  // for HEIC and AVIF, as stored.
  [[nodiscard]] Turn other_turn() const;
};

PhotoTags read_photo_tags(const fs::path& path);

inline Turn read_turn(const fs::path& path) { return read_photo_tags(path).turn(); }

// The turn that undoes `turn`.
Turn inverse(Turn turn);

template <class Pixel>
Raster<Pixel> turned(Raster<Pixel> image, Turn turn) {
  if (turn == Turn::kNone) return image;
  const bool swaps = swaps_sides(turn);
  Raster<Pixel> result(swaps ? image.height : image.width, swaps ? image.width : image.height);
  for (int y = 0; y < result.height; ++y) {
    const int down = reverses_rows(turn) ? result.height - 1 - y : y;
    for (int x = 0; x < result.width; ++x) {
      const int along = reverses_columns(turn) ? result.width - 1 - x : x;
      result.at(x, y) = swaps ? image.at(down, along) : image.at(along, down);
    }
  }
  return result;
}

}  // namespace splat

#include "data/masks.h"

#include <algorithm>

#include "base/errors.h"
#include "base/files.h"

namespace splat {
namespace {

// From 0, for a pixel that is masked out, to 255.
Mask read_levels(const fs::path& path) {
  const Photo picture = read_photo(path, Colours::as_stored);
  const bool has_alpha = std::ranges::any_of(picture.pixels, [](Rgba8 p) { return p.a < 255; });
  Mask mask(picture.width, picture.height);
  std::ranges::transform(picture.pixels, mask.pixels.begin(),
                         [&](Rgba8 p) { return has_alpha ? p.a : std::max({p.r, p.g, p.b}); });
  const uint8_t top = std::ranges::max(mask.pixels);
  // A JPEG's black is not exact. A mask of two levels, such as 0 and 1, is not meant to be faint.
  const bool is_jpeg = read_file(path, 2) == "\xff\xd8";
  const bool is_inverted = is_dynamic_mask(path);
  if (is_jpeg || is_inverted ||
      std::ranges::all_of(mask.pixels, [&](uint8_t level) { return level == 0 || level == top; })) {
    const int black = is_jpeg ? 127 : 0;
    for (uint8_t& level : mask.pixels) level = (level > black) != is_inverted ? 255 : 0;
  }
  return mask;
}

// Each pixel stands for those that it overlaps: for the least of them, or for their mean.
Mask resample(const Mask& mask, ImageSize size, bool least) {
  const auto overlapped = [](int place, int side, int source_side) {
    return std::pair{place * source_side / side, ((place + 1) * source_side + side - 1) / side};
  };
  Mask result(size.width, size.height);
  for (int y = 0; y < size.height; ++y) {
    const auto [top, bottom] = overlapped(y, size.height, mask.height);
    for (int x = 0; x < size.width; ++x) {
      const auto [left, right] = overlapped(x, size.width, mask.width);
      int64_t sum = 0;
      uint8_t lowest = 255;
      for (int row = top; row < bottom; ++row) {
        for (int column = left; column < right; ++column) {
          sum += mask.at(column, row);
          lowest = std::min(lowest, mask.at(column, row));
        }
      }
      const int count = (right - left) * (bottom - top);
      result.at(x, y) = least ? lowest : static_cast<uint8_t>((sum + count / 2) / count);
    }
  }
  return result;
}

}  // namespace

FittedMask read_mask(const Shot& shot, Turn turn, MaskMeaning meaning) {
  Mask mask = read_levels(shot.mask);
  const ImageSize size = shot.lens.size;
  if ((mask.width - mask.height) * (size.width - size.height) < 0) {
    // Either the mask was drawn on the stored pixels and the camera posed upright, or the reverse.
    if (turn == Turn::kNone) turn = inverse(read_photo_tags(shot.file).other_turn());
    if (!swaps_sides(turn)) {
      throw file_error(shot.mask, "is {}x{}, but its photo is {}x{}; was it turned?", mask.width,
                       mask.height, size.width, size.height);
    }
    mask = turned(std::move(mask), turn);
  }
  const ImageSize stored{mask.width, mask.height};
  const bool ignores = meaning == MaskMeaning::ignore;
  if (stored != size) mask = resample(mask, size, /*least=*/ignores);
  if (ignores) {
    for (uint8_t& level : mask.pixels) level = level > 0 ? 1 : 0;
  }
  return {std::move(mask), !resized(shot.lens, stored)};
}

void multiply_alpha(Photo& photo, const Mask& alpha) {
  for (size_t i = 0; i < photo.pixels.size(); ++i) {
    photo.pixels[i].a = static_cast<uint8_t>((photo.pixels[i].a * alpha.pixels[i] + 127) / 255);
  }
}

}  // namespace splat

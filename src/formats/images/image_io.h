#pragma once

#include "base/fs.h"
#include "camera/image.h"

namespace splat {

struct ImageSize {
  int width = 0;
  int height = 0;

  auto operator<=>(const ImageSize&) const = default;
};

// Larger images are refused before any memory is set aside for them.
inline constexpr int kMaxImageSide = 32768;
inline constexpr int kMaxImagePixels = 1 << 28;
bool is_allowed(ImageSize size);

// `as_stored` ignores any colour profile, as suits a mask.
enum class Colours : uint8_t { srgb, as_stored };

// Decodes a JPEG, PNG, WebP, TIFF, HEIC or AVIF, whatever the file is called. A damaged file is an
// error. read_turn() says which way up it goes.
Photo read_photo(const fs::path& path, Colours colours = Colours::srgb);

// The size that read_photo() would give, from the header alone.
ImageSize read_photo_size(const fs::path& path);

// Writes a .png, or a .jpg, which drops alpha.
void write_photo(const fs::path& path, const Photo& photo);

// As write_photo(), with a mark that says that splat drew the picture.
void write_render(const fs::path& path, const Photo& photo);

// Writes a marked .png or .jpg, clamped to 8 bits, or an .npy of float32, height × width × 3, not
// clamped.
void write_image(const fs::path& path, const Image& image);

// Whether the file has that mark, and so is no photo. False if it cannot be read.
bool is_render(const fs::path& path);

}  // namespace splat

#pragma once

#include <filesystem>

#include "scene/image.h"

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

// Decodes a JPEG, PNG, WebP or TIFF, whatever the file is called. A damaged file is an error.
Photo read_photo(const std::filesystem::path& path);

// The size that read_photo() would give, from the header alone.
ImageSize read_photo_size(const std::filesystem::path& path);

// Writes a .png, or a .jpg, which drops alpha.
void write_photo(const std::filesystem::path& path, const Photo& photo);

// Writes a .png or .jpg, clamped to 8 bits, or an .npy of float32, height × width × 3, not clamped.
void write_image(const std::filesystem::path& path, const Image& image);

}  // namespace splat

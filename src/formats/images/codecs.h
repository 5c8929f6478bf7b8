// The image formats, from and to bytes in memory. A fault is an Error that names no file.
#pragma once

#include <string>
#include <string_view>

#include "base/fs.h"
#include "formats/images/colour.h"
#include "formats/images/exif.h"
#include "formats/images/image_io.h"

namespace splat {

// A photo to decode into. Refuses a size past the limits.
Photo blank_photo(ImageSize size);

// The number in the first four bytes, or 0 if there are fewer.
constexpr uint32_t big_endian(std::string_view bytes) {
  if (bytes.size() < 4) return 0;
  uint32_t value = 0;
  for (const char byte : bytes.substr(0, 4)) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

// The size functions and jpeg_exif() need only the start of a file.
ImageSize jpeg_size(std::string_view bytes);
ExifPointer jpeg_exif(std::string_view bytes);
Photo decode_jpeg(std::string_view bytes, Colours colours);
struct JpegOptions {
  int quality = 95;
  bool full_chroma = true;  // 4:4:4, or else 4:2:0.
  std::string_view comment;
  std::string_view exif;  // A block that starts with kExifPrefix.
};
std::string encode_jpeg(const Photo& photo, JpegOptions options = {});

ImageSize png_size(std::string_view bytes);
ExifPointer png_exif(const fs::path& path);
ColourSpace png_colour_space(std::string_view bytes);
Photo decode_png(std::string_view bytes, Colours colours);
std::string encode_png(const Photo& photo, std::string software = {});

inline constexpr const char* kRawAdvice =
    "is a camera raw file; develop it to JPEG or TIFF, for example with darktable-cli";
ImageSize tiff_size(std::string_view bytes);
// Only the orientation, make, model and focal lengths.
ExifPointer tiff_exif(std::string_view bytes);
Photo decode_tiff(std::string_view bytes, Colours colours);

ImageSize webp_size(std::string_view bytes);
ExifPointer webp_exif(std::string_view bytes);
Photo decode_webp(std::string_view bytes, Colours colours = Colours::as_stored);

// HEIC and AVIF, upright.
ImageSize heif_size(std::string_view bytes);
ExifPointer heif_exif(std::string_view bytes);
Photo decode_heif(std::string_view bytes, Colours colours);

}  // namespace splat

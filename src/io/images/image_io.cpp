#include "io/images/image_io.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/files.h"
#include "io/images/codecs.h"
#include "io/images/npy.h"
#include "io/text_reader.h"
#include "splat/error.h"

namespace splat {
namespace {

namespace fs = std::filesystem;

struct Format {
  ImageSize (*size)(std::string_view);
  Photo (*decode)(std::string_view);
};

Format format_of(std::string_view bytes) {
  const auto holds = [&](size_t offset, std::string_view mark) {
    return bytes.size() >= offset && bytes.substr(offset).starts_with(mark);
  };
  if (holds(0, "\xff\xd8")) return {jpeg_size, decode_jpeg};
  if (holds(0, "\x89PNG")) return {png_size, decode_png};
  if (holds(0, "RIFF") && holds(8, "WEBP")) return {webp_size, decode_webp};
  if (holds(4, "ftypcrx") || holds(0, "FUJIFILM") || holds(0, "IIR") || holds(0, "IIU") ||
      (holds(0, "II*") && holds(8, "CR\x02"))) {
    throw Error(kRawAdvice);
  }
  if (holds(0, "II*") || holds(0, "II+") || (holds(0, "MM") && (holds(3, "*") || holds(3, "+")))) {
    return {tiff_size, decode_tiff};
  }
  if (holds(4, "ftyp")) {
    throw Error("is a HEIC or AVIF file; convert it to JPEG, for example with heif-convert");
  }
  throw Error(bytes.empty() ? "is empty" : "is not a JPEG, PNG, WebP or TIFF image");
}

ImageSize within_limits(ImageSize size) {
  if (!is_allowed(size)) {
    throw Error(fmt::format("is {}x{}; the limits are {} pixels a side and {} million in all",
                            size.width, size.height, kMaxImageSide, kMaxImagePixels / 1000000));
  }
  return size;
}

// Adds the file's name to a codec's error.
template <class Action>
auto naming(const fs::path& path, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw FileError(path, error.what());
  }
}

uint8_t to_byte(float value) {
  return value > 0 ? static_cast<uint8_t>(std::lrint(std::min(value, 1.0F) * 255)) : 0;
}

}  // namespace

bool is_allowed(ImageSize size) {
  return std::min(size.width, size.height) > 0 &&
         std::max(size.width, size.height) <= kMaxImageSide &&
         size.width * size.height <= kMaxImagePixels;
}

Photo blank_photo(ImageSize size) {
  within_limits(size);
  return {size.width, size.height};
}

Photo read_photo(const fs::path& path) {
  const std::string bytes = read_file(path);
  return naming(path, [&] { return format_of(bytes).decode(bytes); });
}

ImageSize read_photo_size(const fs::path& path) {
  // Metadata of any length may come before the size, so read more until it turns up.
  for (size_t limit = 4096;; limit *= 32) {
    const std::string bytes = read_file(path, limit);
    const Format format = naming(path, [&] { return format_of(bytes); });
    try {
      return within_limits(format.size(bytes));
    } catch (const Error& error) {
      if (bytes.size() < limit) throw FileError(path, error.what());
    }
  }
}

void write_photo(const fs::path& path, const Photo& photo) {
  const std::string extension = lower_case(path.extension().string());
  const bool is_jpeg = extension == ".jpg" || extension == ".jpeg";
  if (!is_jpeg && extension != ".png") {
    throw FileError(path, "the name of a picture must end in .png or .jpg");
  }
  write_file(path, naming(path, [&] { return is_jpeg ? encode_jpeg(photo) : encode_png(photo); }));
}

void write_image(const fs::path& path, const Image& image) {
  if (lower_case(path.extension().string()) == ".npy") {
    write_npy(path, image);
  } else {
    write_photo(path, to_photo(image));
  }
}

Photo to_photo(const Image& image) {
  Photo photo(image.width, image.height);
  std::ranges::transform(image.pixels, photo.pixels.begin(), [](Vec3f colour) {
    return Rgba8{to_byte(colour.x), to_byte(colour.y), to_byte(colour.z), 255};
  });
  return photo;
}

}  // namespace splat

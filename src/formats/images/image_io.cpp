#include "formats/images/image_io.h"

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/files.h"
#include "base/mapped_file.h"
#include "base/text_reader.h"
#include "formats/images/codecs.h"
#include "formats/images/formats.h"
#include "formats/images/npy.h"
#include "formats/images/reduced.h"

namespace splat {
namespace {

struct Format {
  ImageSize (*size)(std::string_view);
  Photo (*decode)(std::string_view, Colours);
};

Format format_of(std::string_view bytes) {
  // In the order of PhotoFormat.
  constexpr std::array<Format, 5> kFormats{{{jpeg_size, decode_jpeg},
                                            {png_size, decode_png},
                                            {webp_size, decode_webp},
                                            {tiff_size, decode_tiff},
                                            {heif_size, decode_heif}}};
  return kFormats.at(static_cast<size_t>(photo_format(bytes)));
}

ImageSize within_limits(ImageSize size) {
  if (!is_allowed(size)) {
    throw work_error("is {}x{}; the limits are {} pixels a side and {} million in all", size.width,
                     size.height, kMaxImageSide, kMaxImagePixels / 1000000);
  }
  return size;
}

// Adds the file's name to a codec's error.
template <class Action>
auto naming(const fs::path& path, const Action& action) {
  try {
    return action();
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw FileError(path, error.what());
  }
}

constexpr std::string_view kRenderMark = "Drawn by splat";

void write_picture(const fs::path& path, const Photo& photo, std::string_view mark) {
  const std::string extension = lower_extension(path);
  const bool is_jpeg = extension == ".jpg" || extension == ".jpeg";
  if (!is_jpeg && extension != ".png") {
    throw FileError(path, "the name of a picture must end in .png or .jpg");
  }
  const auto encode = [&] {
    return is_jpeg ? encode_jpeg(photo, {.comment = mark}) : encode_png(photo, std::string(mark));
  };
  write_file(path, naming(path, encode));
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

Photo read_photo(const fs::path& path, Colours colours) {
  return read_photo_divided(path, colours, 1);
}

Photo read_photo_divided(const fs::path& path, Colours colours, int divisor) {
  // Even a blank PNG of one bit a pixel takes a byte for every 8,256 pixels.
  constexpr int64_t kMaxPixelsPerByte = 10'000;
  constexpr int64_t kPixelsAlwaysAllowed = 1 << 25;
  const MappedFile file(path);
  const std::string_view bytes = file.bytes();
  return naming(path, [&] {
    const Format format = format_of(bytes);
    const auto [width, height] = within_limits(format.size(bytes));
    if (int64_t{width} * height > kPixelsAlwaysAllowed + kMaxPixelsPerByte * std::ssize(bytes)) {
      throw work_error("claims {}x{} pixels, too many for its {} bytes", width, height,
                       bytes.size());
    }
    return format.decode == decode_jpeg ? decode_jpeg_divided(bytes, colours, divisor)
                                        : format.decode(bytes, colours);
  });
}

ImageSize read_photo_size(const fs::path& path) {
  const auto size = [](std::string_view start) {
    return within_limits(format_of(start).size(start));
  };
  return naming(path, [&] { return read_from_start(path, size); });
}

void write_photo(const fs::path& path, const Photo& photo) { write_picture(path, photo, {}); }

void write_render(const fs::path& path, const Photo& photo) {
  write_picture(path, photo, kRenderMark);
}

void write_image(const fs::path& path, const Image& image) {
  if (lower_extension(path) == ".npy") {
    write_npy(path, image);
  } else {
    write_render(path, to_photo(image));
  }
}

bool is_render(const fs::path& path) {
  constexpr size_t kPastTheMark = 96;
  try {
    return is_file(path) && read_file(path, kPastTheMark).find(kRenderMark) != std::string::npos;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace splat

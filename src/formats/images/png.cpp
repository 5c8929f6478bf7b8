// libpng's simplified interface converts gamma in a way of its own, so this is the full one.
#include <png.h>

#include <algorithm>
#include <bit>
#include <new>

#include "formats/images/codecs.h"
#include "splat/error.h"

namespace splat {
namespace {

// libpng lets its error handler leave by any means, and destroying the codec clears up.
[[noreturn]] void fail(png_structp /*png*/, png_const_charp message) {
  throw Error(std::string("damaged or unsupported PNG: ") + message);
}

// Warnings concern chunks that are not used, or are read in png_chunks.cpp.
void ignore(png_structp /*png*/, png_const_charp /*message*/) {}

struct PngCodec {
  enum class Mode : char { kRead, kWrite };

  Mode mode;
  png_structp png;
  png_infop info;

  explicit PngCodec(Mode chosen)
      : mode(chosen),
        png((mode == Mode::kRead ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, nullptr, fail, ignore)),
        info(png_create_info_struct(png)) {
    if (info == nullptr) throw std::bad_alloc();
  }
  PngCodec(const PngCodec&) = delete;
  PngCodec& operator=(const PngCodec&) = delete;
  ~PngCodec() {
    if (mode == Mode::kRead) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }
};

// The codec goes on consuming `unread`.
ImageSize read_header(const PngCodec& codec, std::string_view& unread) {
  png_set_read_fn(codec.png, &unread, [](png_structp png, png_bytep into, size_t count) {
    auto& bytes = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (count > bytes.size()) png_error(png, "the file is cut short");
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(into), count));
  });
  png_read_info(codec.png, codec.info);
  return {static_cast<int>(png_get_image_width(codec.png, codec.info)),
          static_cast<int>(png_get_image_height(codec.png, codec.info))};
}

template <class Pixel>
void read_png_pixels(const PngCodec& codec, Raster<Pixel>& into) {
  png_set_expand(codec.png);
  png_set_gray_to_rgb(codec.png);
  png_set_add_alpha(codec.png, 0xffff, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(codec.png);
  png_read_update_info(codec.png, codec.info);
  for (int pass = 0; pass < passes; ++pass) {
    for (int y = 0; y < into.height; ++y) {
      png_read_row(codec.png, reinterpret_cast<png_bytep>(&into.at(0, y)), nullptr);
    }
  }
  png_read_end(codec.png, nullptr);
}

}  // namespace

ImageSize png_size(std::string_view bytes) {
  return read_header(PngCodec(PngCodec::Mode::kRead), bytes);
}

Photo decode_png(std::string_view bytes, Colours colours) {
  const ColourSpace space = colours == Colours::srgb ? png_colour_space(bytes) : ColourSpace{};
  const PngCodec codec(PngCodec::Mode::kRead);
  Photo photo = blank_photo(read_header(codec, bytes));
  const bool is_grey = (png_get_color_type(codec.png, codec.info) & PNG_COLOR_MASK_COLOR) == 0;
  const auto to_srgb = ToSrgb::find(space, is_grey ? Samples::grey : Samples::rgb);
  if (to_srgb && png_get_bit_depth(codec.png, codec.info) == 16) {
    Raster<Rgba16> deep(photo.width, photo.height);
    if (std::endian::native == std::endian::little) png_set_swap(codec.png);
    read_png_pixels(codec, deep);
    to_srgb->convert(deep.pixels, photo.pixels.data());
  } else {
    png_set_scale_16(codec.png);
    read_png_pixels(codec, photo);
    if (to_srgb) to_srgb->convert(photo.pixels);
  }
  return photo;
}

std::string encode_png(const Photo& photo, std::string software) {
  std::string bytes;
  const PngCodec codec(PngCodec::Mode::kWrite);
  const png_rw_ptr append = [](png_structp png, png_bytep data, size_t count) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(data), count);
  };
  png_set_write_fn(codec.png, &bytes, append, [](png_structp) {});
  png_set_compression_level(codec.png, 1);
  png_set_filter(codec.png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);

  const bool opaque = std::ranges::all_of(photo.pixels, [](Rgba8 p) { return p.a == 255; });
  png_set_IHDR(codec.png, codec.info, photo.width, photo.height, 8,
               opaque ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  std::string key = "Software";
  const png_text text{
      .compression = PNG_TEXT_COMPRESSION_NONE, .key = key.data(), .text = software.data()};
  if (!software.empty()) png_set_text(codec.png, codec.info, &text, 1);
  png_write_info(codec.png, codec.info);
  if (opaque) png_set_filler(codec.png, 0, PNG_FILLER_AFTER);
  for (int y = 0; y < photo.height; ++y) png_write_row(codec.png, &photo.at(0, y).r);
  png_write_end(codec.png, nullptr);
  return bytes;
}

}  // namespace splat

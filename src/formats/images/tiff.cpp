#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>

#include "formats/images/codecs.h"
#include "splat/error.h"

namespace splat {
namespace {

// libtiff undoes strips, tiles and compression, and hands each block to a function that makes 8-bit
// RGB of it. A profile needs the samples themselves, so this can replace that function.
struct Decoding : TIFFRGBAImage {
  const ToSrgb* to_srgb;
  int colours;
  std::vector<Rgba16> row;

  void convert_with(const ToSrgb& converter, Samples samples) {
    to_srgb = &converter;
    colours = samples == Samples::grey ? 1 : 3;
    if (samples == Samples::inks) colours = 4;
    row.resize(width);
    if (isContig != 0) {
      put.contig = [](TIFFRGBAImage* self, uint32_t* into, uint32_t, uint32_t, uint32_t columns,
                      uint32_t rows, int32_t skip, int32_t skip_into, unsigned char* first) {
        const size_t size = self->bitspersample / 8;
        auto& decoding = *static_cast<Decoding*>(self);
        const auto sample = [&](int i) {
          return first + size * (decoding.colours == 1 ? i / 3 : i);
        };
        decoding.put_block({sample(0), sample(1), sample(2), sample(3)},
                           size * self->samplesperpixel, {columns, rows, skip, skip_into}, into);
      };
    } else {
      put.separate = [](TIFFRGBAImage* self, uint32_t* into, uint32_t, uint32_t, uint32_t columns,
                        uint32_t rows, int32_t skip, int32_t skip_into, unsigned char* red,
                        unsigned char* green, unsigned char* blue, unsigned char* last) {
        static_cast<Decoding*>(self)->put_block({red, green, blue, last}, self->bitspersample / 8,
                                                {columns, rows, skip, skip_into}, into);
      };
    }
  }

  struct Block {
    int64_t columns, rows;
    int64_t skip, skip_into;  // Pixels between the end of a row and the next.
  };

  // `step` is the bytes from one pixel to the next.
  void put_block(std::array<const unsigned char*, 4> planes, size_t step, Block block,
                 uint32_t* into) {
    const bool has_fourth = colours == 4 || (alpha != 0 && samplesperpixel > colours);
    const std::span pixels = std::span(row).first(block.columns);
    for (int64_t y = 0; y < block.rows; ++y) {
      size_t at = y * (block.columns + block.skip) * step;
      for (Rgba16& pixel : pixels) {
        pixel[3] = 65535;
        for (size_t i = 0; i < (has_fourth ? 4 : 3); ++i) {
          pixel[i] = 257 * planes[i][at];
          if (bitspersample == 16) std::memcpy(&pixel[i], planes[i] + at, 2);
        }
        if (colours < 4 && alpha == EXTRASAMPLE_ASSOCALPHA) divide_by_alpha(pixel);
        at += step;
      }
      to_srgb->convert(pixels,
                       reinterpret_cast<Rgba8*>(into + y * (block.columns + block.skip_into)));
    }
  }
};

void straighten_alpha(Photo& photo) {
  for (Rgba8& pixel : photo.pixels) {
    if (pixel.a == 0 || pixel.a == 255) continue;
    for (uint8_t* channel : {&pixel.r, &pixel.g, &pixel.b}) {
      *channel = static_cast<uint8_t>(std::min(255, (*channel * 255 + pixel.a / 2) / pixel.a));
    }
  }
}

// A TIFF in bytes that it does not own.
class Tiff {
 public:
  explicit Tiff(std::string_view bytes) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), tmsize_t{8} * kMaxImagePixels);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
    file_.reset(TIFFClientOpenExt(
        "", "rm", this, read, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; }, seek,
        [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return static_cast<Tiff*>(self)->bytes_.size(); }, nullptr,
        nullptr, options.get()));
    if (!file_) fail();
    // Most raw formats are TIFFs whose first picture is a preview.
    if ((field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0 ||
        field<const uint8_t*>(TIFFTAG_DNGVERSION) != nullptr) {
      throw Error(kRawAdvice);
    }
  }
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;

  [[nodiscard]] ImageSize size() const {
    const auto side = [&](uint32_t tag) {
      return static_cast<int>(std::min<uint32_t>(field<uint32_t>(tag), INT32_MAX));
    };
    return {side(TIFFTAG_IMAGEWIDTH), side(TIFFTAG_IMAGELENGTH)};
  }

  // libexif reads only 64 KiB, and a TIFF's tags may lie anywhere. Leaves the picture's directory.
  ExifPointer exif() && {
    ExifPointer tags = parse_exif({});
    const ExifByteOrder order = exif_data_get_byte_order(tags.get());
    const auto copy_number = [&](ExifIfd folder, ExifTag tag) {
      if (const auto value = field<uint16_t>(tag); value != 0) {
        exif_set_short(add_exif_tag(*tags, folder, tag, EXIF_FORMAT_SHORT), order, value);
      }
    };
    copy_number(EXIF_IFD_0, EXIF_TAG_ORIENTATION);
    for (const ExifTag tag : {EXIF_TAG_MAKE, EXIF_TAG_MODEL}) {
      if (const auto* text = field<const char*>(tag)) {
        const size_t size = std::strlen(text) + 1;
        std::memcpy(add_exif_tag(*tags, EXIF_IFD_0, tag, EXIF_FORMAT_ASCII, size), text, size);
      }
    }
    const auto offset = field<toff_t>(TIFFTAG_EXIFIFD);
    if (offset == 0 || TIFFReadEXIFDirectory(file_.get(), offset) == 0) return tags;
    copy_number(EXIF_IFD_EXIF, EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM);
    if (const auto focal = field<float>(EXIFTAG_FOCALLENGTH); focal > 0 && focal < 1e6) {
      exif_set_rational(
          add_exif_tag(*tags, EXIF_IFD_EXIF, EXIF_TAG_FOCAL_LENGTH, EXIF_FORMAT_RATIONAL), order,
          {static_cast<ExifLong>(std::lround(1000 * focal)), 1000});
    }
    return tags;
  }

  Photo decode(Colours colours) {
    Photo photo = blank_photo(size());
    std::array<char, 1024> message{};
    Decoding decoding{};
    if (TIFFRGBAImageBegin(&decoding, file_.get(), /*stop=*/1, message.data()) == 0) {
      error_ = message.data();
      fail();
    }
    const std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> owner(&decoding,
                                                                         TIFFRGBAImageEnd);
    decoding.req_orientation = decoding.orientation = ORIENTATION_TOPLEFT;  // Nothing is flipped.

    const int kind = decoding.photometric;
    Samples samples = kind <= PHOTOMETRIC_MINISBLACK ? Samples::grey : Samples::rgb;
    if (kind == PHOTOMETRIC_SEPARATED) samples = Samples::inks;
    // libtiff's own conversion of Lab ends in sRGB.
    const bool has_profile = colours == Colours::srgb && kind != PHOTOMETRIC_CIELAB;
    const auto to_srgb = ToSrgb::find({.icc = has_profile ? profile() : ""}, samples);
    const bool is_deep =
        decoding.bitspersample == 16 && (kind == PHOTOMETRIC_RGB || kind == PHOTOMETRIC_MINISBLACK);
    const bool takes_samples = to_srgb && (is_deep || samples == Samples::inks);
    if (takes_samples) decoding.convert_with(*to_srgb, samples);

    if (TIFFRGBAImageGet(&decoding, reinterpret_cast<uint32_t*>(photo.pixels.data()), photo.width,
                         photo.height) == 0) {
      fail();
    }
    if (takes_samples) return photo;
    if (decodes_premultiplied()) straighten_alpha(photo);
    if (to_srgb) to_srgb->convert(photo.pixels);
    return photo;
  }

 private:
  [[nodiscard]] std::string profile() const {
    uint32_t size = 0;
    const char* bytes = nullptr;
    if (TIFFGetField(file_.get(), TIFFTAG_ICCPROFILE, &size, &bytes) == 0) return {};
    return {bytes, size};
  }

  // libtiff multiplies colour by straight alpha, except in grey pictures of interleaved samples.
  [[nodiscard]] bool decodes_premultiplied() const {
    uint16_t count = 0;
    const uint16_t* kinds = nullptr;
    TIFFGetField(file_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return field<uint16_t>(TIFFTAG_PHOTOMETRIC) > PHOTOMETRIC_MINISBLACK ||
           field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ||
           (count > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA);
  }

  template <class T>
  [[nodiscard]] T field(uint32_t tag) const {
    T value{};
    TIFFGetField(file_.get(), tag, &value);
    return value;
  }

  [[noreturn]] void fail() const { throw Error("damaged or unsupported TIFF: " + error_); }

  static int keep_message(TIFF* /*file*/, void* into, const char* /*module*/, const char* format,
                          va_list arguments) {
    if (into == nullptr) return 1;
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    *static_cast<std::string*>(into) = text.data();
    return 1;
  }
  static tmsize_t read(thandle_t handle, void* into, tmsize_t count) {
    Tiff& self = *static_cast<Tiff*>(handle);
    if (self.position_ > self.bytes_.size()) return 0;
    const size_t copied = self.bytes_.copy(static_cast<char*>(into), count, self.position_);
    self.position_ += copied;
    return static_cast<tmsize_t>(copied);
  }
  static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    Tiff& self = *static_cast<Tiff*>(handle);
    if (origin != SEEK_SET) offset += origin == SEEK_CUR ? self.position_ : self.bytes_.size();
    return self.position_ = offset;
  }

  std::string_view bytes_;
  toff_t position_ = 0;
  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

}  // namespace

ImageSize tiff_size(std::string_view bytes) { return Tiff(bytes).size(); }

ExifPointer tiff_exif(std::string_view bytes) { return Tiff(bytes).exif(); }

Photo decode_tiff(std::string_view bytes, Colours colours) { return Tiff(bytes).decode(colours); }

}  // namespace splat

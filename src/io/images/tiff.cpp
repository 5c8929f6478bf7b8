#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "io/images/codecs.h"
#include "splat/error.h"

namespace splat {
namespace {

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

  // As stored, with premultiplied alpha.
  void decode(Photo& photo) {
    const int stored = std::max<int>(field<uint16_t>(TIFFTAG_ORIENTATION), ORIENTATION_TOPLEFT);
    if (TIFFReadRGBAImageOriented(file_.get(), photo.width, photo.height,
                                  reinterpret_cast<uint32_t*>(photo.pixels.data()), stored,
                                  /*stop_on_error=*/1) == 0) {
      fail();
    }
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

 private:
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

Photo decode_tiff(std::string_view bytes) {
  Tiff tiff(bytes);
  Photo photo = blank_photo(tiff.size());
  tiff.decode(photo);
  if (!tiff.decodes_premultiplied()) return photo;
  for (Rgba8& pixel : photo.pixels) {
    if (pixel.a == 0 || pixel.a == 255) continue;
    for (uint8_t* channel : {&pixel.r, &pixel.g, &pixel.b}) {
      *channel = static_cast<uint8_t>(std::min(255, (*channel * 255 + pixel.a / 2) / pixel.a));
    }
  }
  return photo;
}

}  // namespace splat

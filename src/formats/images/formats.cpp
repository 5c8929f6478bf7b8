#include "formats/images/formats.h"

#include <array>

#include "base/errors.h"
#include "formats/images/codecs.h"

namespace splat {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view start;
  const char* name;
  const char* converter = "ImageMagick's mogrify -format png";
};

constexpr const char* kFromLinear = "ImageMagick's mogrify -colorspace sRGB -format png";
constexpr std::array<ForeignFormat, 17> kForeignFormats{{
    {"v/1\x01", "an OpenEXR", kFromLinear},
    {"#?R", "a Radiance HDR", kFromLinear},
    {"\xff\x0a", "a JPEG XL", "djxl"},
    {"\0\0\0\x0cJXL "sv, "a JPEG XL", "djxl"},
    {"\0\0\0\x0cjP  "sv, "a JPEG 2000"},
    {"\xff\x4f\xff\x51", "a JPEG 2000"},
    {"II\xbc", "a JPEG XR", "JxrDecApp"},
    {"BM", "a BMP"},
    {"GIF8", "a GIF"},
    {"8BPS", "a Photoshop"},
    {"SDPX", "a DPX"},
    {"XPDS", "a DPX"},
    {"P2", "a PGM"},
    {"P5", "a PGM"},
    {"P3", "a PPM"},
    {"P6", "a PPM"},
    {"PF", "a PFM", kFromLinear},
}};

}  // namespace

PhotoFormat photo_format(std::string_view bytes) {
  const auto holds = [&](size_t offset, std::string_view mark) {
    return bytes.size() >= offset && bytes.substr(offset).starts_with(mark);
  };
  if (holds(0, "\xff\xd8")) return PhotoFormat::jpeg;
  if (holds(0, "\x89PNG")) return PhotoFormat::png;
  if (holds(0, "RIFF") && holds(8, "WEBP")) return PhotoFormat::webp;
  if (holds(4, "ftypcrx") || holds(0, "FUJIFILM") || holds(0, "IIR") || holds(0, "IIU") ||
      holds(0, "MMOR") || holds(0, "FOVb") || holds(6, "HEAPCCDR") ||
      (holds(0, "II*") && holds(8, "CR\x02"))) {
    throw Error(kRawAdvice);
  }
  if (holds(0, "II*") || holds(0, "II+") || (holds(0, "MM") && (holds(3, "*") || holds(3, "+")))) {
    return PhotoFormat::tiff;
  }
  if (holds(4, "ftyp")) return PhotoFormat::heif;
  for (const ForeignFormat& format : kForeignFormats) {
    if (!holds(0, format.start)) continue;
    throw work_error("is {} file; convert it to PNG or JPEG, for example with {}", format.name,
                     format.converter);
  }
  throw Error(bytes.empty() ? "is empty" : "is not a JPEG, PNG, WebP, TIFF, HEIC or AVIF image");
}

}  // namespace splat

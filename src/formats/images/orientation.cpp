#include "formats/images/orientation.h"

#include "formats/images/codecs.h"
#include "formats/images/formats.h"

namespace splat {
namespace {

Turn turn_in(const PhotoTags& tags) {
  const uint32_t value = tags.exif ? exif_number(*tags.exif, EXIF_IFD_0, EXIF_TAG_ORIENTATION) : 0;
  return value >= 1 && value <= 8 ? static_cast<Turn>(value) : Turn::kNone;
}

}  // namespace

PhotoTags read_photo_tags(const fs::path& path) {
  const std::string start = read_file(path, 16);
  try {
    switch (photo_format(start)) {
      case PhotoFormat::jpeg:
        return {read_from_start(path, jpeg_exif)};
      case PhotoFormat::png:
        return {png_exif(path)};
      case PhotoFormat::webp:
        return {webp_exif(MappedFile(path).bytes())};
      case PhotoFormat::tiff:
        return {tiff_exif(MappedFile(path).bytes())};
      case PhotoFormat::heif:
        return {heif_exif(MappedFile(path).bytes()), true};
    }
  } catch (const Error&) {
    return {};  // Reading the photo says what is wrong with it.
  }
  return {};
}

Turn PhotoTags::turn() const { return is_decoded_upright ? Turn::kNone : turn_in(*this); }

Turn PhotoTags::other_turn() const {
  return is_decoded_upright ? inverse(turn_in(*this)) : turn_in(*this);
}

Turn inverse(Turn turn) {
  if (turn == Turn::kRight) return Turn::kLeft;
  return turn == Turn::kLeft ? Turn::kRight : turn;
}

}  // namespace splat

#include "io/images/orientation.h"

#include <libexif/exif-data.h>

#include <memory>

#include "io/files.h"

namespace splat {

Turn read_turn(const std::filesystem::path& path) {
  // EXIF data is at most 64 KiB long, and comes first or nearly so.
  const std::string bytes = read_file(path, 1 << 18);
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()),
      exif_data_unref);
  if (!exif) return Turn::kNone;
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return Turn::kNone;
  const int value = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return value >= 5 && value <= 8 ? static_cast<Turn>(value) : Turn::kNone;
}

Photo turned(Photo photo, Turn turn) {
  if (turn == Turn::kNone) return photo;
  const bool from_right = turn == Turn::kTransverse || turn == Turn::kLeft;
  const bool from_bottom = turn == Turn::kTransverse || turn == Turn::kRight;
  Photo result(photo.height, photo.width);
  for (int y = 0; y < result.height; ++y) {
    for (int x = 0; x < result.width; ++x) {
      result.at(x, y) =
          photo.at(from_right ? photo.width - 1 - y : y, from_bottom ? photo.height - 1 - x : x);
    }
  }
  return result;
}

}  // namespace splat

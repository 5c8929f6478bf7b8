#include "formats/images/exif.h"

#include <cmath>
#include <cstdlib>
#include <new>
#include <string>

namespace splat {

ExifPointer parse_exif(std::string_view block) {
  std::string bytes(block.starts_with(kExifPrefix) ? "" : kExifPrefix);
  bytes += block.substr(0, 1 << 16);  // libexif reads no more.
  ExifPointer exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()),
      exif_data_unref);
  if (!exif) throw std::bad_alloc();
  return exif;
}

uint32_t exif_number(ExifData& exif, ExifIfd folder, ExifTag tag) {
  const ExifEntry* entry = exif_content_get_entry(exif.ifd[folder], tag);
  if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) return 0;
  const ExifByteOrder order = exif_data_get_byte_order(&exif);
  if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
  return entry->format == EXIF_FORMAT_LONG ? exif_get_long(entry->data, order) : 0;
}

std::optional<double> log_exposure_in(ExifData& exif) {
  const auto log_of = [&](ExifTag tag) -> std::optional<double> {
    const ExifEntry* entry = exif_content_get_entry(exif.ifd[EXIF_IFD_EXIF], tag);
    if (entry == nullptr || entry->format != EXIF_FORMAT_RATIONAL ||
        entry->size < sizeof(ExifRational)) {
      return std::nullopt;
    }
    const auto [above, below] = exif_get_rational(entry->data, exif_data_get_byte_order(&exif));
    if (above == 0 || below == 0) return std::nullopt;
    return std::log(above) - std::log(below);
  };
  const std::optional<double> time = log_of(EXIF_TAG_EXPOSURE_TIME);
  if (!time) return std::nullopt;
  const uint32_t iso = exif_number(exif, EXIF_IFD_EXIF, EXIF_TAG_ISO_SPEED_RATINGS);
  return *time + (iso > 0 ? std::log(iso) : 0) - 2 * log_of(EXIF_TAG_FNUMBER).value_or(0);
}

unsigned char* add_exif_tag(ExifData& exif, ExifIfd folder, ExifTag tag, ExifFormat format,
                            size_t count) {
  const std::unique_ptr<ExifEntry, void (*)(ExifEntry*)> entry(exif_entry_new(), exif_entry_unref);
  if (!entry) throw std::bad_alloc();
  entry->tag = tag;
  entry->format = format;
  entry->components = count;
  entry->size = count * exif_format_get_size(format);
  entry->data = static_cast<unsigned char*>(std::calloc(entry->size, 1));  // libexif frees it.
  exif_content_add_entry(exif.ifd[folder], entry.get());
  if (entry->data == nullptr || entry->parent == nullptr) throw std::bad_alloc();
  return entry->data;
}

}  // namespace splat

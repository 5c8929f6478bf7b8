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

double number_of(ExifData& exif, const ExifEntry* entry, size_t index) {
  if (entry == nullptr) return 0;
  const size_t each = exif_format_get_size(entry->format);
  if (entry->size < (index + 1) * each) return 0;
  const unsigned char* data = entry->data + index * each;
  const ExifByteOrder order = exif_data_get_byte_order(&exif);
  if (entry->format == EXIF_FORMAT_BYTE) return *data;
  if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(data, order);
  if (entry->format == EXIF_FORMAT_LONG) return exif_get_long(data, order);
  if (entry->format != EXIF_FORMAT_RATIONAL && entry->format != EXIF_FORMAT_SRATIONAL) return 0;
  const ExifRational ratio = exif_get_rational(data, order);
  return ratio.denominator == 0 ? 0 : static_cast<double>(ratio.numerator) / ratio.denominator;
}

std::optional<double> log_exposure_in(ExifData& exif) {
  const auto log_of = [&](ExifTag tag) -> std::optional<double> {
    const ExifEntry* entry = exif_content_get_entry(exif.ifd[EXIF_IFD_EXIF], tag);
    const double value = number_of(exif, entry);
    if (value == 0 || entry->format != EXIF_FORMAT_RATIONAL) return std::nullopt;
    return std::log(value);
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

// EXIF tags in memory.
#pragma once

#include <libexif/exif-data.h>

#include <memory>
#include <optional>
#include <string_view>

namespace splat {

using ExifPointer = std::unique_ptr<ExifData, void (*)(ExifData*)>;

// The block may start with "Exif", as in a JPEG, or with its byte order. What is not EXIF gives no
// tags.
ExifPointer parse_exif(std::string_view block);

// The tag's value, or 0 if it is absent or no whole number.
uint32_t exif_number(ExifData& exif, ExifIfd folder, ExifTag tag);

// A tag's value, or one of its values. 0 if it has no such number.
double number_of(ExifData& exif, const ExifEntry* entry, size_t index = 0);

// The log of exposure time · ISO / f-number², which a photo's light is proportional to. Nothing
// without the time; either of the others may be absent, and then counts as 1.
std::optional<double> log_exposure_in(ExifData& exif);

// Adds a tag of `count` zeros, and gives its bytes.
unsigned char* add_exif_tag(ExifData& exif, ExifIfd folder, ExifTag tag, ExifFormat format,
                            size_t count = 1);

inline constexpr std::string_view kExifPrefix{"Exif\0\0", 6};

}  // namespace splat

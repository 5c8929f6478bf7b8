#include "sfm/import/gps.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "formats/images/exif.h"

namespace splat::capture {

std::optional<Fix> fix_of(ExifData& exif) {
  const auto entry = [&](int tag) {
    return exif_content_get_entry(exif.ifd[EXIF_IFD_GPS], static_cast<ExifTag>(tag));
  };
  const auto first_byte = [&](int tag) {
    const ExifEntry* found = entry(tag);
    return found != nullptr && found->size > 0 ? found->data[0] : 0;
  };
  const auto degrees = [&](int tag, bool is_negative) {
    const auto part = [&](size_t index) { return number_of(exif, entry(tag), index); };
    return (is_negative ? -1 : 1) * (part(0) + part(1) / 60 + part(2) / 3600);
  };
  Fix fix{degrees(EXIF_TAG_GPS_LATITUDE, first_byte(EXIF_TAG_GPS_LATITUDE_REF) == 'S'),
          degrees(EXIF_TAG_GPS_LONGITUDE, first_byte(EXIF_TAG_GPS_LONGITUDE_REF) == 'W')};
  const bool is_void = first_byte(EXIF_TAG_GPS_STATUS) == 'V';
  if (is_void || fix.latitude == 0 || fix.longitude == 0 || std::abs(fix.latitude) > 90 ||
      std::abs(fix.longitude) > 180) {
    return std::nullopt;
  }
  constexpr double kHighest = 20e3;
  if (const double height = number_of(exif, entry(EXIF_TAG_GPS_ALTITUDE));
      height > 0 && height < kHighest) {
    fix.altitude = first_byte(EXIF_TAG_GPS_ALTITUDE_REF) == 1 ? -height : height;
  }
  return fix;
}

std::vector<std::optional<Vec3d>> local_places(const std::vector<std::optional<Fix>>& fixes) {
  constexpr double kRadians = std::numbers::pi / 180;
  constexpr double kMetresPerDegree = 6371e3 * kRadians;
  constexpr double kFarthest = 50e3;
  std::vector<std::optional<Vec3d>> places(fixes.size());
  std::vector<Fix> known;
  for (const std::optional<Fix>& fix : fixes) {
    if (fix) known.push_back(*fix);
  }
  // A phone indoors repeats its last fix.
  const auto is_first = [&](const Fix& fix) {
    return fix.latitude == known[0].latitude && fix.longitude == known[0].longitude;
  };
  if (std::ranges::all_of(known, is_first)) return places;
  std::ranges::sort(known, {}, &Fix::latitude);
  const Fix origin = known[known.size() / 2];
  const bool has_heights =
      std::ranges::all_of(known, [](const Fix& fix) { return fix.altitude.has_value(); });
  for (size_t i = 0; i < fixes.size(); ++i) {
    if (!fixes[i]) continue;
    const auto& [latitude, longitude, altitude] = *fixes[i];
    const Vec3d place{kMetresPerDegree * std::remainder(longitude - origin.longitude, 360) *
                          std::cos(kRadians * origin.latitude),
                      kMetresPerDegree * (latitude - origin.latitude),
                      has_heights ? *altitude - *origin.altitude : 0};
    if (length(place) < kFarthest) places[i] = place;
  }
  return places;
}

}  // namespace splat::capture

#include "data/gps.h"

#include <algorithm>
#include <cmath>

#include "camera/earth.h"

namespace splat {
namespace {

using earth::kRadians;

// Metres east, north and up from `origin`. A missing altitude counts as 0.
Vec3d place_from(const Fix& origin, const Fix& fix) {
  return earth::local_axes(origin) * (earth::centred(fix) - earth::centred(origin));
}

}  // namespace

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

Fix fix_at(const Fix& origin, Vec3d place) {
  const auto [x, y, z] = earth::centred(origin) + place * earth::local_axes(origin);
  const double out = std::hypot(x, y);
  double phi = kRadians * origin.latitude;
  double rise = z;  // From where the vertical meets the axis.
  for (int pass = 0; pass < 6; ++pass) {
    rise = z + earth::kSquaredEccentricity * earth::normal_radius(phi) * std::sin(phi);
    phi = std::atan2(rise, out);
  }
  Fix fix{phi / kRadians, std::atan2(y, x) / kRadians};
  if (origin.altitude) fix.altitude = std::hypot(out, rise) - earth::normal_radius(phi);
  return fix;
}

LocalPlaces local_places(std::span<const std::optional<Fix>> fixes) {
  constexpr double kFarthest = 50e3;
  LocalPlaces local{{}, std::vector<std::optional<Vec3d>>(fixes.size())};
  std::vector<Fix> known;
  for (const std::optional<Fix>& fix : fixes) {
    if (fix) known.push_back(*fix);
  }
  // A phone indoors repeats its last fix.
  const auto is_first = [&](const Fix& fix) {
    return fix.latitude == known[0].latitude && fix.longitude == known[0].longitude;
  };
  if (std::ranges::all_of(known, is_first)) return local;
  std::ranges::sort(known, {}, &Fix::latitude);
  local.origin = known[known.size() / 2];
  const bool has_heights =
      std::ranges::all_of(known, [](const Fix& fix) { return fix.altitude.has_value(); });
  if (!has_heights) local.origin.altitude.reset();
  for (size_t i = 0; i < fixes.size(); ++i) {
    if (!fixes[i]) continue;
    Fix fix = *fixes[i];
    if (!has_heights) fix.altitude.reset();
    const Vec3d place = place_from(local.origin, fix);
    if (length(place) < kFarthest) local.places[i] = {place.x, place.y, has_heights ? place.z : 0};
  }
  return local;
}

}  // namespace splat

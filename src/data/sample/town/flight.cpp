#include "data/sample/town/flight.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "data/gps.h"
#include "data/sample/cameras.h"
#include "math/random.h"

namespace splat::sample::town {
namespace {

constexpr double kFlyingHeight = 60;
constexpr double kPhotoSpacing = 16;
constexpr double kLineSpacing = 26;
constexpr double kDegree = std::numbers::pi / 180;
constexpr int kFocal35mm = 24;
constexpr Fix kMiddleOfTown{45, -30, 20};  // In the Atlantic, so that it is no one's address.

// `reach` is half the size of the area that is flown over.
Camera drone_camera(Vec3d station, double heading, Vec2<double> reach, Random random, int width) {
  const Vec3d eye = station + random.at(0).normal3().as<double>();
  const double tilt = kDegree * (15 + 15 * random.at(1).uniform());
  heading += kDegree * 30 * (random.at(2).uniform() - 0.5);
  Vec3d forward{std::sin(tilt) * std::cos(heading), std::sin(tilt) * std::sin(heading),
                -std::cos(tilt)};
  // Near the border it looks inward, as other photos show little of what lies outside.
  const auto turn_inward = [](double& ahead, double at, double border) {
    if (ahead * at > 0 && std::abs(at + 2 * kFlyingHeight * ahead) > border) ahead = -ahead;
  };
  turn_inward(forward.x, eye.x, reach.x);
  turn_inward(forward.y, eye.y, reach.y);
  Camera camera = level_camera(forward, width, 3 * width / 4, field_of_view());
  camera.translation = -1.0 * (camera.rotation * eye);
  return camera.moved({0, 0, kDegree * 4 * (random.at(3).uniform() - 0.5)}, {});
}

void add_text(ExifData& exif, ExifIfd folder, int tag, std::string_view text) {
  std::ranges::copy(text, add_exif_tag(exif, folder, static_cast<ExifTag>(tag), EXIF_FORMAT_ASCII,
                                       text.size() + 1));
}

void add_decimals(ExifData& exif, ExifIfd folder, int tag, std::initializer_list<double> values) {
  constexpr ExifLong kParts = 10'000;
  unsigned char* bytes =
      add_exif_tag(exif, folder, static_cast<ExifTag>(tag), EXIF_FORMAT_RATIONAL, values.size());
  for (const double value : values) {
    exif_set_rational(bytes, exif_data_get_byte_order(&exif),
                      {static_cast<ExifLong>(std::lround(value * kParts)), kParts});
    bytes += exif_format_get_size(EXIF_FORMAT_RATIONAL);
  }
}

void add_fix(ExifData& exif, const Fix& fix) {
  const auto add_angle = [&](int tag, double degrees) {
    const double minutes = 60 * std::fmod(degrees, 1);
    add_decimals(exif, EXIF_IFD_GPS, tag,
                 {std::floor(degrees), std::floor(minutes), 60 * std::fmod(minutes, 1)});
  };
  const auto add_bytes = [&](int tag, std::initializer_list<unsigned char> bytes) {
    std::ranges::copy(bytes, add_exif_tag(exif, EXIF_IFD_GPS, static_cast<ExifTag>(tag),
                                          EXIF_FORMAT_BYTE, bytes.size()));
  };
  add_bytes(EXIF_TAG_GPS_VERSION_ID, {2, 3, 0, 0});
  add_text(exif, EXIF_IFD_GPS, EXIF_TAG_GPS_LATITUDE_REF, "N");
  add_angle(EXIF_TAG_GPS_LATITUDE, fix.latitude);
  add_text(exif, EXIF_IFD_GPS, EXIF_TAG_GPS_LONGITUDE_REF, "W");
  add_angle(EXIF_TAG_GPS_LONGITUDE, -fix.longitude);
  add_bytes(EXIF_TAG_GPS_ALTITUDE_REF, {0});
  add_decimals(exif, EXIF_IFD_GPS, EXIF_TAG_GPS_ALTITUDE, {fix.altitude.value_or(0)});
}

}  // namespace

double field_of_view() {
  const double film_width = 0.8 * std::hypot(36, 24);  // Of a 4:3 frame with the same diagonal.
  return 2 * std::atan(film_width / 2 / kFocal35mm);
}

std::vector<Camera> plan_flight(int views, int width) {
  const int lines = std::max<int>(1, std::lround(std::sqrt(views * kPhotoSpacing / kLineSpacing)));
  const Vec2<double> reach{kPhotoSpacing * views / lines / 2, kLineSpacing * lines / 2};
  std::vector<Camera> cameras;
  for (int line = 0; line < lines; ++line) {
    const int photos = (line + 1) * views / lines - line * views / lines;
    const bool is_back = line % 2 == 1;
    for (int i = 0; i < photos; ++i) {
      const Vec3d station{(is_back ? -1 : 1) * kPhotoSpacing * (i - (photos - 1) / 2.0),
                          kLineSpacing * (line + 0.5) - reach.y, kFlyingHeight};
      // The gimbal swings left, ahead and right, so two lines look six ways.
      const double heading = kDegree * ((is_back ? 180 : 0) + 60 * (1 - i % 3));
      cameras.push_back(drone_camera(station, heading, reach, Random{1}.at(cameras.size()), width));
    }
  }
  return cameras;
}

std::string exif_block(const Camera& camera, size_t index) {
  constexpr double kGpsNoise = 0.6;  // On each axis, and so about 1 m in all.
  const ExifPointer exif = parse_exif({});
  add_text(*exif, EXIF_IFD_0, EXIF_TAG_MAKE, "splat");
  add_text(*exif, EXIF_IFD_0, EXIF_TAG_MODEL, "town");
  add_decimals(*exif, EXIF_IFD_EXIF, EXIF_TAG_FOCAL_LENGTH, {kFocal35mm / 2.0});
  exif_set_short(
      add_exif_tag(*exif, EXIF_IFD_EXIF, EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM, EXIF_FORMAT_SHORT),
      exif_data_get_byte_order(exif.get()), kFocal35mm);
  const Vec3d noise = kGpsNoise * Random{2}.at(index).normal3().as<double>();
  add_fix(*exif, fix_at(kMiddleOfTown, camera.position() + noise));

  unsigned char* bytes = nullptr;
  unsigned int size = 0;
  exif_data_save_data(exif.get(), &bytes, &size);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, std::free);
  if (size == 0) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace splat::sample::town

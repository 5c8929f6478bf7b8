#include "sfm/import/optics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/text_reader.h"

namespace splat::capture {
namespace {

std::string text_of(ExifData* exif, ExifTag tag) {
  const ExifEntry* entry = exif_data_get_entry(exif, tag);
  if (entry == nullptr) return {};
  std::string text(entry->data, std::find(entry->data, entry->data + entry->size, 0));
  std::erase(text, ' ');
  return lower_case(text);
}

// Editors keep the sensor's resolution when they resize a photo. So it counts only with the size
// that it was for, and not if that is smaller than any camera's.
double pixels_per_mm(ExifData& exif, ImageSize size) {
  constexpr double kSmallestSensor = 2500;                               // In pixels.
  constexpr std::array kMillimetres{25.4, 0.0, 25.4, 10.0, 1.0, 0.001};  // By unit.
  const auto number = [&](ExifTag tag) {
    return number_of(exif, exif_content_get_entry(exif.ifd[EXIF_IFD_EXIF], tag));
  };
  const double unit = number(EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT);
  const auto [shorter, longer] =
      std::minmax({number(EXIF_TAG_PIXEL_X_DIMENSION), number(EXIF_TAG_PIXEL_Y_DIMENSION)});
  if (longer < kSmallestSensor || unit == 1 || unit >= kMillimetres.size()) return 0;
  const double scale = std::max(size.width, size.height) / longer;
  if (std::abs(scale * shorter - std::min(size.width, size.height)) > 1) return 0;  // Cropped.
  return scale * number(EXIF_TAG_FOCAL_PLANE_X_RESOLUTION) /
         kMillimetres[static_cast<size_t>(unit)];
}

// Of an attribute or of an element. Empty if there is none.
std::string_view xmp_value(std::string_view xmp, std::string_view name) {
  const size_t start = xmp.find(name);
  if (start == std::string_view::npos) return {};
  std::string_view value = xmp.substr(start + name.size(), 64);
  value.remove_prefix(std::min(value.find_first_not_of("=\"'> \t\r\n"), value.size()));
  return value.substr(0, value.find_first_of("\"'< \t\r\n"));
}

int tags_in(const Optics& optics) {
  return static_cast<int>(std::ranges::count(std::array{optics.make.empty(), optics.model.empty(),
                                                        optics.focal == 0, optics.focal_35mm == 0},
                                             false));
}

bool agree(const Optics& a, const Optics& b) {
  constexpr double kRounding = 0.051;  // To a tenth of a millimetre.
  const auto same = [](const std::string& x, const std::string& y) {
    return x.empty() || y.empty() || x == y;
  };
  const auto close = [](double x, double y) {
    return x == 0 || y == 0 || std::abs(x - y) <= kRounding;
  };
  return a.size == b.size && a.is_360 == b.is_360 && same(a.make, b.make) &&
         same(a.model, b.model) && close(a.focal, b.focal) && close(a.focal_35mm, b.focal_35mm) &&
         close(a.digital_zoom, b.digital_zoom);
}

sfm::LensHint hint_of(const Optics& optics) {
  constexpr double kFilmDiagonal = 43.27;  // Millimetres.
  const ImageSize size = optics.size;
  if (optics.is_360) return {size, 0, Projection::kEquirectangular};
  // Makers disagree on whether their focal lengths include a digital zoom.
  if (optics.digital_zoom > 1.05) return {size};
  // The equivalent is the whole sensor's, and a picture wider than 3:2 was cut from one of 4:3.
  const auto [shorter, longer] = std::minmax(size.width, size.height);
  const double diagonal = std::hypot(longer, longer > 1.6 * shorter ? 0.75 * longer : shorter);
  const double focal = optics.focal_35mm > 0 ? optics.focal_35mm / kFilmDiagonal * diagonal
                                             : optics.focal * optics.pixels_per_mm;
  const bool is_plausible = focal > diagonal / 10 && focal < 50 * diagonal;
  return {size, is_plausible ? focal : 0};
}

}  // namespace

Optics optics_of(ExifData* exif, ImageSize size) {
  if (exif == nullptr) return {size};
  const auto number = [&](ExifTag tag) { return number_of(*exif, exif_data_get_entry(exif, tag)); };
  Optics optics{size,
                text_of(exif, EXIF_TAG_MAKE),
                text_of(exif, EXIF_TAG_MODEL),
                number(EXIF_TAG_FOCAL_LENGTH),
                number(EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM),
                number(EXIF_TAG_DIGITAL_ZOOM_RATIO),
                pixels_per_mm(*exif, size)};
  if (!optics.make.empty()) optics.digital_zoom = std::max(optics.digital_zoom, 1.0);
  return optics;
}

bool says_360(std::string_view file) {
  // XMP lies before the pixels or after them.
  constexpr size_t kReach = 256 << 10;
  const auto says_so = [](std::string_view xmp) {
    return xmp_value(xmp, "GPano:ProjectionType") == "equirectangular" &&
           xmp_value(xmp, "GPano:CroppedAreaImageWidthPixels") ==
               xmp_value(xmp, "GPano:FullPanoWidthPixels");
  };
  return says_so(file.substr(0, kReach)) ||
         says_so(file.substr(file.size() - std::min(file.size(), kReach)));
}

std::vector<Group> group_by_lens(const std::vector<Optics>& photos) {
  // Those that say most come first, and make the lenses.
  std::map<std::pair<int, Optics>, std::vector<size_t>> alike;
  for (size_t i = 0; i < photos.size(); ++i) alike[{-tags_in(photos[i]), photos[i]}].push_back(i);
  std::vector<Optics> lenses;
  std::vector<Group> groups;
  for (const auto& [key, members] : alike) {
    const Optics& optics = key.second;
    const auto fits = [&](const Optics& lens) { return agree(lens, optics); };
    if (std::ranges::count_if(lenses, fits) == 1) {
      Group& group = groups[std::ranges::find_if(lenses, fits) - lenses.begin()];
      group.members.insert(group.members.end(), members.begin(), members.end());
      continue;
    }
    lenses.push_back(optics);
    groups.push_back({hint_of(optics), members});
  }
  return groups;
}

}  // namespace splat::capture

#include "sfm/import/optics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/text_reader.h"
#include "formats/images/orientation.h"

namespace splat::capture {
namespace {

std::string text_of(ExifData* exif, ExifTag tag) {
  const ExifEntry* entry = exif_data_get_entry(exif, tag);
  if (entry == nullptr) return {};
  std::string text(entry->data, std::find(entry->data, entry->data + entry->size, 0));
  std::erase(text, ' ');
  return lower_case(text);
}

double number_of(ExifData* exif, ExifTag tag) {
  const ExifEntry* entry = exif_data_get_entry(exif, tag);
  if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) return 0;
  const ExifByteOrder order = exif_data_get_byte_order(exif);
  if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
  if (entry->format == EXIF_FORMAT_LONG) return exif_get_long(entry->data, order);
  if (entry->format != EXIF_FORMAT_RATIONAL && entry->format != EXIF_FORMAT_SRATIONAL) return 0;
  const ExifRational ratio = exif_get_rational(entry->data, order);
  return ratio.denominator == 0 ? 0 : static_cast<double>(ratio.numerator) / ratio.denominator;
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
  return a.size == b.size && same(a.make, b.make) && same(a.model, b.model) &&
         close(a.focal, b.focal) && close(a.focal_35mm, b.focal_35mm);
}

// Only a factor that divides both sides, so that the cameras scale back exactly.
int reduction_of(ImageSize size) {
  int factor = std::max(std::max(size.width, size.height) / kFeatureSide, 1);
  while (size.width % factor != 0 || size.height % factor != 0) --factor;
  return factor;
}

}  // namespace

Optics read_optics(const fs::path& photo, ImageSize size) {
  const ExifPointer exif = read_exif(photo);
  if (!exif) return {size};
  return {size, text_of(exif.get(), EXIF_TAG_MAKE), text_of(exif.get(), EXIF_TAG_MODEL),
          number_of(exif.get(), EXIF_TAG_FOCAL_LENGTH),
          number_of(exif.get(), EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM)};
}

std::vector<Group> group_by_lens(const std::vector<Optics>& photos) {
  constexpr double kFilmDiagonal = 43.27;  // Millimetres.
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
    const int factor = reduction_of(optics.size);
    const ImageSize size{optics.size.width / factor, optics.size.height / factor};
    const double focal = optics.focal_35mm / kFilmDiagonal * std::hypot(size.width, size.height);
    lenses.push_back(optics);
    groups.push_back({size, focal, members, factor});
  }
  return groups;
}

}  // namespace splat::capture

#include "data/surround.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace splat {
namespace {

bool may_be_circular(const Lens& lens) {
  return lens.circle == 0 && lens.projection != Projection::kPerspective &&
         lens.projection != Projection::kEquirectangular;
}

// For each whole distance from the centre, the share of pixels that are lit in any of the photos.
std::vector<double> lit_shares(std::span<const Photo> photos) {
  constexpr int kBlack = 24;  // A sensor's noise and a JPEG's ringing stay below it.
  const int width = photos[0].width;
  const int height = photos[0].height;
  std::vector<double> lit(static_cast<size_t>(std::hypot(width - 1, height - 1) / 2) + 1);
  std::vector<double> all(lit.size());
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double across = x - (width - 1) / 2.0;
      const double down = y - (height - 1) / 2.0;
      const size_t ring =
          std::min(static_cast<size_t>(std::sqrt(across * across + down * down)), lit.size() - 1);
      ++all[ring];
      lit[ring] += std::ranges::any_of(photos,
                                       [&](const Photo& photo) {
                                         const Rgba8 pixel = photo.at(x, y);
                                         return std::max({pixel.r, pixel.g, pixel.b}) > kBlack;
                                       })
                       ? 1
                       : 0;
    }
  }
  std::ranges::transform(lit, all, lit.begin(),
                         [](double a, double b) { return a / std::max(b, 1.0); });
  return lit;
}

// In pixels. 0 unless the picture ends at one distance all round, as no dark scene does.
double circle_radius(std::span<const Photo> photos) {
  const std::vector<double> lit = lit_shares(photos);
  const auto last_over = [&](double share) {
    size_t rings = lit.size();
    while (rings > 0 && lit[rings - 1] <= share) --rings;
    return static_cast<double>(rings);
  };
  const double inner = last_over(0.8);
  const double outer = last_over(0.05);
  return outer < 0.97 * static_cast<double>(lit.size()) && inner > 0.9 * outer ? 0.99 * inner - 1
                                                                               : 0;
}

}  // namespace

void find_circles(std::span<Shot* const> shots) {
  constexpr size_t kSampled = 4;
  std::map<ImageSize, std::vector<Shot*>> by_size;
  for (Shot* shot : shots) {
    if (may_be_circular(shot->lens)) by_size[shot->lens.size].push_back(shot);
  }
  for (const auto& [size, alike] : by_size) {
    std::vector<Photo> photos;
    for (size_t i = 0; i < alike.size(); i += divide_up(alike.size(), kSampled)) {
      // A circle about the centre is the same whichever way a photo is turned.
      Photo photo = read_photo(alike[i]->file, Colours::as_stored);
      if (photos.empty() || photo.width == photos[0].width) photos.push_back(std::move(photo));
    }
    const double radius = circle_radius(photos);
    for (Shot* shot : alike) shot->lens.circle = std::max(radius, 0.0) / size.width;
  }
}

}  // namespace splat

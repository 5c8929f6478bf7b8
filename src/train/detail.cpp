#include "train/detail.h"

#include <array>
#include <numeric>

#include "data/photo_source.h"

namespace splat {
namespace {

size_t detailed_pixels(const Pixels& pixels) {
  constexpr int kContrast = 4;
  const Photo& photo = *pixels.photo;
  size_t count = 0;
  for (int y = 0; y + 1 < photo.height; y += 2) {
    for (int x = 0; x + 1 < photo.width; x += 2) {
      if (pixels.mask && pixels.mask->at(x, y) == 0) continue;
      std::array<int, 4> greys{};  // Times 3 · 255.
      for (int i = 0; i < 4; ++i) {
        const auto [r, g, b, a] = photo.at(x + i % 2, y + i / 2);
        greys[i] = (r + g + b) * a;
      }
      const int sum = std::reduce(greys.begin(), greys.end());
      for (const int grey : greys)
        count += std::abs(4 * grey - sum) > 4 * 3 * 255 * kContrast ? 1 : 0;
    }
  }
  return count;
}

}  // namespace

double detail_of(std::span<const View> views) {
  constexpr size_t kPhotos = 12;
  std::vector<View> some;
  for (size_t i = 0; i < views.size(); i += divide_up(views.size(), kPhotos)) {
    if (views[i].has_pixels()) some.push_back(views[i]);
  }
  std::vector<double> shares(some.size());
  for_each_photo(some, [&](size_t i) {
    shares[i] =
        static_cast<double>(detailed_pixels(some[i].pixels())) / static_cast<double>(some.size());
  });
  return std::reduce(shares.begin(), shares.end());
}

}  // namespace splat

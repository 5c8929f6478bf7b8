#include "sfm/import/video/judge.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace splat::capture {
namespace {

// Frames are halved until a side is shorter, since at full size noise would pass for detail.
constexpr int kLongestJudged = 1000;
constexpr int kThumbnailSide = 32;

struct GreyView {
  const uint8_t* pixels;
  ptrdiff_t width;
  ptrdiff_t height;

  [[nodiscard]] const uint8_t* row(ptrdiff_t y) const { return pixels + y * width; }
};

// `into` may be where the picture is.
GreyView halved(GreyView grey, uint8_t* into) {
  const GreyView half{into, grey.width / 2, grey.height / 2};
  for (ptrdiff_t y = 0; y < half.height; ++y, into += half.width) {
    const uint8_t* upper = grey.row(2 * y);
    const uint8_t* lower = grey.row(2 * y + 1);
    for (ptrdiff_t x = 0; x < half.width; ++x) {
      into[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2;
    }
  }
  return half;
}

double sharpness_of(GreyView grey) {
  constexpr ptrdiff_t kRun = 2048;  // Whose sum still fits an int.
  const ptrdiff_t end = (grey.height - 1) * grey.width;
  const uint8_t* p = grey.pixels;
  int64_t energy = 0;
  for (ptrdiff_t row = grey.width; row < end; row += grey.width) {
    const ptrdiff_t last = row + grey.width - 1;
    for (ptrdiff_t first = row + 1; first < last; first += kRun) {
      int sum = 0;
      for (ptrdiff_t i = first, stop = std::min(first + kRun, last); i < stop; ++i) {
        const auto laplacian = static_cast<int16_t>(4 * p[i] - p[i - 1] - p[i + 1] -
                                                    p[i - grey.width] - p[i + grey.width]);
        sum += laplacian * laplacian;
      }
      energy += sum;
    }
  }
  return static_cast<double>(energy) / static_cast<double>(grey.width * grey.height);
}

Thumbnail thumbnail_of(GreyView grey) {
  const auto part = [](ptrdiff_t side, int i) {
    const ptrdiff_t first = i * side / kThumbnailSide;
    return std::pair{first, std::max(first + 1, (i + 1) * side / kThumbnailSide)};
  };
  Thumbnail thumbnail(kThumbnailSide, kThumbnailSide);
  std::vector<int> sums;
  for (int y = 0; y < kThumbnailSide; ++y) {
    sums.assign(grey.width, 0);
    const auto [top, bottom] = part(grey.height, y);
    for (ptrdiff_t row = top; row < bottom; ++row) {
      std::ranges::transform(sums, std::span(grey.row(row), sums.size()), sums.begin(),
                             std::plus());
    }
    for (int x = 0; x < kThumbnailSide; ++x) {
      const auto [left, right] = part(grey.width, x);
      const int sum = std::accumulate(sums.begin() + left, sums.begin() + right, 0);
      thumbnail.at(x, y) =
          static_cast<float>(sum) / static_cast<float>((right - left) * (bottom - top));
    }
  }
  return thumbnail;
}

}  // namespace

Look Judge::look_at(const RawFrame& frame) {
  const PixelLayout& layout = *frame.format.layout;
  GreyView grey{frame.bytes.data(), frame.format.size.width, frame.format.size.height};
  const ptrdiff_t count = grey.width * grey.height;
  if (layout.bits > 8) {
    narrowed_.resize(count);
    const auto* samples = reinterpret_cast<const uint16_t*>(grey.pixels);
    const int shift = (layout.bits - 8 + layout.spare_bits()) & 15;
    std::transform(samples, samples + count, narrowed_.begin(),
                   [=](uint16_t sample) { return sample >> shift; });
    grey.pixels = narrowed_.data();
  }
  halved_.resize(count / 4);
  while (std::min(grey.width, grey.height) >= kLongestJudged) grey = halved(grey, halved_.data());
  return {sharpness_of(grey), thumbnail_of(grey)};
}

// A picture that shifts changes by the shift times its gradient.
double motion_between(const Thumbnail& before, const Thumbnail& after) {
  constexpr double kMostPixels = 4;
  double change = 0;
  double gradient = 0.01;
  for (int y = 1; y < kThumbnailSide; ++y) {
    for (int x = 1; x < kThumbnailSide; ++x) {
      const float value = after.at(x, y);
      change += std::abs(value - before.at(x, y));
      gradient += (std::abs(value - after.at(x - 1, y)) + std::abs(value - after.at(x, y - 1))) / 2;
    }
  }
  return std::min(change / gradient, kMostPixels) / kThumbnailSide;
}

}  // namespace splat::capture

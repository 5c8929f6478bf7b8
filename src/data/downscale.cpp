#include "data/downscale.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/errors.h"
#include "base/parallel.h"
#include "data/photo_source.h"
#include "data/pixel_sum.h"

namespace splat {
namespace {

void check_factor(int width, int height, int factor) {
  if (factor < 1 || factor > std::min(width, height)) {
    throw usage_error("a {}x{} view cannot be downscaled by {}", width, height, factor);
  }
}

Rgba8 block_mean(const Photo& photo, int factor, int x, int y) {
  const float share = 1 / static_cast<float>(factor * factor);
  PixelSum sum;
  for (int row = 0; row < factor; ++row) {
    const Rgba8* block = &photo.at(x * factor, y * factor + row);
    for (int column = 0; column < factor; ++column) sum.add(block[column], share);
  }
  return sum.pixel();
}

// Sums of red, green, blue and alpha, in 16 bits each from the lowest.
using ChannelSums = uint64_t;
constexpr int kMostSummedFactor = 16;

// Sums each column over `rows` rows from `first`.
void sum_columns(const Photo& photo, int first, int rows, std::span<ChannelSums> sums) {
  constexpr size_t kPixels = 4;
  using Bytes = uint8_t __attribute__((vector_size(4 * kPixels)));
  using Words = uint16_t __attribute__((vector_size(8 * kPixels)));
  using Half = uint16_t __attribute__((vector_size(4 * kPixels)));
  const auto sum = [&](size_t x, auto pixels) {
    Half low{};
    Half high{};
    for (int y = first; y < first + rows; ++y) {
      Bytes bytes{};
      std::memcpy(&bytes, &photo.at(static_cast<int>(x), y), pixels * sizeof(Rgba8));
      const auto halves = std::bit_cast<std::array<Half, 2>>(__builtin_convertvector(bytes, Words));
      low += halves[0];
      high += halves[1];
    }
    const Half both[] = {low, high};
    std::memcpy(&sums[x], both, pixels * sizeof(ChannelSums));
  };
  size_t x = 0;
  for (; x + kPixels <= sums.size(); x += kPixels)
    sum(x, std::integral_constant<size_t, kPixels>());
  for (; x < sums.size(); ++x) sum(x, std::integral_constant<size_t, 1>());
}

// Gives what block_mean() does, but by whole numbers where a block is all opaque or all clear.
void downscale_row(const Photo& photo, int factor, int y, std::span<ChannelSums> columns,
                   Photo& small) {
  const uint64_t area = static_cast<uint64_t>(factor) * factor;
  // Floats are exact for a power of two. For others, a mean that is nearer to a half than their
  // error, in units of 2⁻³², may round either way.
  const int shift = std::has_single_bit(area) ? std::countr_zero(area) : -1;
  const uint32_t doubt = (2 * area + 4) << 16;
  const uint64_t inverse = (uint64_t{1} << 48) / area;
  sum_columns(photo, y * factor, factor, columns);
  const ChannelSums* column = columns.data();
  for (int x = 0; Rgba8& pixel : std::span(&small.at(0, y), small.width)) {
    ChannelSums sums = 0;
    for (int k = 0; k < factor; ++k) sums += *column++;
    const uint64_t alpha = sums >> 48;
    bool known = alpha == 255 * area;
    if (known && shift >= 0) {
      const uint64_t means = (sums + area / 2 * 0x1'0001'0001) >> shift;
      pixel = std::bit_cast<Rgba8>(static_cast<uint32_t>((means & 0xff) | (means >> 8 & 0xff00) |
                                                         (means >> 16 & 0xff0000) | 0xff000000));
    } else if (known) {
      const auto mean = [&](int place) {
        const uint64_t fixed = ((sums >> place & 0xffff) * inverse >> 16) + (1U << 31);
        known &= static_cast<uint32_t>(fixed + doubt) >= 2 * doubt;
        return static_cast<uint8_t>(fixed >> 32);
      };
      pixel = {mean(0), mean(16), mean(32), 255};
    }
    if (!known) pixel = alpha == 0 ? Rgba8{} : block_mean(photo, factor, x, y);
    ++x;
  }
}

}  // namespace

Camera downscale(const Camera& camera, int factor) {
  check_factor(camera.width, camera.height, factor);
  Camera small = camera;
  small.width /= factor;
  small.height /= factor;
  for (double* length : {&small.fx, &small.fy, &small.cx, &small.cy}) *length /= factor;
  return small;
}

Photo downscale(const Photo& photo, int factor) {
  check_factor(photo.width, photo.height, factor);
  Photo small(photo.width / factor, photo.height / factor);
  parallel_ranges(small.height, 1, [&](size_t begin, size_t end) {
    std::vector<ChannelSums> columns(static_cast<size_t>(small.width) * factor);
    for (auto y = static_cast<int>(begin); y < static_cast<int>(end); ++y) {
      if (factor <= kMostSummedFactor) {
        downscale_row(photo, factor, y, columns, small);
      } else {
        for (int x = 0; x < small.width; ++x) small.at(x, y) = block_mean(photo, factor, x, y);
      }
    }
  });
  return small;
}

Mask downscale(const Mask& mask, int factor) {
  check_factor(mask.width, mask.height, factor);
  Mask small(mask.width / factor, mask.height / factor, 1);
  for (int y = 0; y < small.height * factor; ++y) {
    for (int x = 0; x < small.width; ++x) {
      const uint8_t* run = &mask.at(x * factor, y);
      small.at(x, y / factor) &= *std::min_element(run, run + factor);
    }
  }
  return small;
}

Pixels downscale(const Pixels& pixels, int factor) {
  if (factor == 1) return pixels;
  return each_changed(pixels, [&](const auto& picture) { return downscale(picture, factor); });
}

View downscale(const View& view, int factor) {
  View small = view;
  small.camera = downscale(view.camera, factor);
  if (factor == 1) return small;
  return with_changed_pixels(std::move(small),
                             [factor](const Pixels& pixels) { return downscale(pixels, factor); });
}

}  // namespace splat

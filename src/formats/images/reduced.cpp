#include "formats/images/reduced.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "splat/error.h"

namespace splat {
namespace {

constexpr int kLargestDivisor = 8;

// The source pixels that one pixel is mixed from, along one axis.
struct Taps {
  int first = 0;
  std::vector<float> weights;
};

// A tent, as a box would shift a detail by an amount that depends on where it lies.
std::vector<Taps> tent_taps(int count, int source_count, double step) {
  std::vector<Taps> all(count);
  for (int i = 0; i < count; ++i) {
    const double centre = (i + 0.5) * step - 0.5;
    Taps& taps = all[i];
    taps.first = std::clamp(static_cast<int>(std::floor(centre - step)) + 1, 0, source_count - 1);
    float sum = 0;
    for (int at = taps.first; at < source_count && at < centre + step; ++at) {
      sum += taps.weights.emplace_back(1 - std::abs(at - centre) / step);
    }
    for (float& weight : taps.weights) weight /= sum;
  }
  return all;
}

Photo resampled(const Photo& photo, ImageSize size, double step) {
  const std::vector<Taps> rows = tent_taps(size.height, photo.height, step);
  const std::vector<Taps> columns = tent_taps(size.width, photo.width, step);
  Photo small(size.width, size.height);
  const int channels = 4 * photo.width;
  std::vector<float> line(channels);
  for (int y = 0; y < size.height; ++y) {
    std::ranges::fill(line, 0.0F);
    int row = rows[y].first;
    for (const float weight : rows[y].weights) {
      const uint8_t* __restrict from = &photo.at(0, row++).r;
      float* __restrict to = line.data();
      for (int i = 0; i < channels; ++i) to[i] += weight * static_cast<float>(from[i]);
    }
    for (int x = 0; x < size.width; ++x) {
      std::array<float, 4> sum{0.5F, 0.5F, 0.5F, 0.5F};
      const float* from = &line[4 * columns[x].first];
      for (const float weight : columns[x].weights) {
        for (float& channel : sum) channel += weight * *from++;
      }
      small.at(x, y) = {static_cast<uint8_t>(sum[0]), static_cast<uint8_t>(sum[1]),
                        static_cast<uint8_t>(sum[2]), static_cast<uint8_t>(sum[3])};
    }
  }
  return small;
}

}  // namespace

Reduction reduction_to(ImageSize full, int side) {
  const int longer = std::max(full.width, full.height);
  int over = 1;
  int under = 1;
  while (longer > side * over) over *= 2;
  if (over > 1 && (over > kLargestDivisor || 4 * longer < 3 * side * over)) {
    over = longer;
    under = side;
  }
  const auto reduced = [&](int length) { return std::max(length * under / over, 1); };
  return {full, {reduced(full.width), reduced(full.height)}, static_cast<double>(over) / under};
}

Photo read_reduced(const fs::path& path, const Reduction& reduction) {
  int divisor = kLargestDivisor;
  while (divisor > reduction.factor) divisor /= 2;
  Photo photo = read_photo_divided(path, Colours::as_stored, divisor);
  const ImageSize size{photo.width, photo.height};
  const auto [width, height] = reduction.full;
  if (size == reduction.full) divisor = 1;
  if (size != ImageSize{(width + divisor - 1) / divisor, (height + divisor - 1) / divisor}) {
    throw FileError(path, "changed after it was first read");
  }
  const double step = reduction.factor / divisor;
  if (step == 1 && size == reduction.size) return photo;
  return resampled(photo, reduction.size, step);
}

}  // namespace splat

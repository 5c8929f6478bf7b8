#include "formats/images/resample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace splat {
namespace {

// Its weight is for a distance in pixels of the coarser picture, and zero from `reach` on.
struct Filter {
  double reach;
  double (*weight)(double distance);
};

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

constexpr Filter kTent{1, [](double distance) { return 1 - distance; }};
constexpr Filter kLanczos{3, [](double distance) { return sinc(distance) * sinc(distance / 3); }};

// The source pixels that one pixel is mixed from, along one axis.
struct Taps {
  int first = 0;
  std::vector<float> weights;
};

std::vector<Taps> taps_of(Filter filter, int count, int source_count, double step) {
  const double width = std::max(step, 1.0);
  const double reach = step == 1 ? 1 : filter.reach * width;
  std::vector<Taps> all(count);
  for (int i = 0; i < count; ++i) {
    const double centre = (i + 0.5) * step - 0.5;
    Taps& taps = all[i];
    taps.first = std::clamp(static_cast<int>(std::floor(centre - reach)) + 1, 0, source_count - 1);
    float sum = 0;
    for (int at = taps.first; at < source_count && at < centre + reach; ++at) {
      sum += taps.weights.emplace_back(filter.weight(std::abs(at - centre) / width));
    }
    for (float& weight : taps.weights) weight /= sum;
  }
  return all;
}

Photo filtered(const Photo& photo, const std::vector<Taps>& columns,
               const std::vector<Taps>& rows) {
  const auto level = [](float sum) {
    return static_cast<uint8_t>(std::clamp(static_cast<int>(sum), 0, 255));
  };
  Photo result(static_cast<int>(columns.size()), static_cast<int>(rows.size()));
  const int channels = 4 * photo.width;
  std::vector<float> line(channels);
  for (int y = 0; y < result.height; ++y) {
    std::ranges::fill(line, 0.0F);
    int row = rows[y].first;
    for (const float weight : rows[y].weights) {
      const uint8_t* __restrict from = &photo.at(0, row++).r;
      float* __restrict to = line.data();
      for (int i = 0; i < channels; ++i) to[i] += weight * static_cast<float>(from[i]);
    }
    for (int x = 0; x < result.width; ++x) {
      std::array<float, 4> sum{0.5F, 0.5F, 0.5F, 0.5F};
      const float* from = &line[4 * columns[x].first];
      for (const float weight : columns[x].weights) {
        for (float& channel : sum) channel += weight * *from++;
      }
      result.at(x, y) = {level(sum[0]), level(sum[1]), level(sum[2]), level(sum[3])};
    }
  }
  return result;
}

}  // namespace

Photo resized(const Photo& photo, ImageSize size) {
  return filtered(photo, taps_of(kLanczos, size.width, photo.width, 1.0 * photo.width / size.width),
                  taps_of(kLanczos, size.height, photo.height, 1.0 * photo.height / size.height));
}

Photo shrunk(const Photo& photo, ImageSize size, double step) {
  return filtered(photo, taps_of(kTent, size.width, photo.width, step),
                  taps_of(kTent, size.height, photo.height, step));
}

}  // namespace splat

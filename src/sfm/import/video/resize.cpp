#include "sfm/import/video/resize.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace splat::capture {
namespace {

struct Tap {
  int source;
  float weight;
};

// What makes up each of `to` samples, of `from`.
std::vector<std::vector<Tap>> lanczos_taps(int from, int to) {
  constexpr double kLobes = 3;
  const auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  const double step = 1.0 * from / to;
  const double width = std::max(step, 1.0);
  const double reach = from == to ? 0.5 : kLobes * width;
  std::vector<std::vector<Tap>> all(to);
  for (int i = 0; i < to; ++i) {
    const double centre = (i + 0.5) * step - 0.5;
    float sum = 0;
    for (auto j = static_cast<int>(std::ceil(centre - reach)); j < centre + reach; ++j) {
      const double x = (j - centre) / width;
      all[i].push_back(
          {std::clamp(j, 0, from - 1), static_cast<float>(sinc(x) * sinc(x / kLobes))});
      sum += all[i].back().weight;
    }
    for (Tap& tap : all[i]) tap.weight /= sum;
  }
  return all;
}

}  // namespace

Photo resized(const Photo& photo, ImageSize size) {
  const auto across = lanczos_taps(photo.width, size.width);
  const auto down = lanczos_taps(photo.height, size.height);
  Photo result(size.width, size.height);
  std::vector<float> row;
  for (int y = 0; y < size.height; ++y) {
    row.assign(sizeof(Rgba8) * photo.width, 0);
    for (const auto [source, weight] : down[y]) {
      const auto* samples = reinterpret_cast<const uint8_t*>(&photo.at(0, source));
      for (size_t i = 0; i < row.size(); ++i) row[i] += weight * samples[i];
    }
    for (int x = 0; x < size.width; ++x) {
      std::array<float, 4> sum{};
      for (const auto [source, weight] : across[x]) {
        for (int i = 0; i < 4; ++i) sum[i] += weight * row[4 * source + i];
      }
      std::array<uint8_t, 4> pixel{};
      for (int i = 0; i < 4; ++i) pixel[i] = std::clamp(static_cast<int>(sum[i] + 0.499F), 0, 255);
      result.at(x, y) = std::bit_cast<Rgba8>(pixel);
    }
  }
  return result;
}

}  // namespace splat::capture

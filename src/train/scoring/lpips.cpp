#include "train/scoring/lpips.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "train/scoring/convolution.h"

namespace splat {
namespace {

// One row of features, with the zeros on either side that a convolution reads.
class FeatureRow {
 public:
  FeatureRow() = default;
  FeatureRow(int width, int channels)
      : channels_(channels),
        values_(static_cast<size_t>(divide_up(width, kPixelGroup) * kPixelGroup + 2) * channels) {}

  // From -1.
  [[nodiscard]] float* at(int x) { return values_.data() + (x + 1) * channels_; }
  [[nodiscard]] const float* at(int x) const { return values_.data() + (x + 1) * channels_; }
  void clear_from(int x) { std::fill(at(x), values_.data() + values_.size(), 0.0F); }

 private:
  ptrdiff_t channels_ = 0;
  std::vector<float> values_;
};

using RowPair = std::array<FeatureRow, 2>;  // Of the two pictures.
using FeatureBand = std::vector<RowPair>;

RowPair blank_rows(int width, int channels) {
  return {FeatureRow(width, channels), FeatureRow(width, channels)};
}

FeatureBand blank_band(size_t rows, int width, int channels) {
  FeatureBand band(rows);
  parallel_each(rows, [&](size_t y) { band[y] = blank_rows(width, channels); });
  return band;
}

FeatureBand scaled_band(const std::array<const Image*, 2>& pictures, int first, int count) {
  // ImageNet's mean and spread, for values from -1 to 1.
  constexpr Vec3f kMean{-0.030F, -0.088F, -0.188F};
  constexpr Vec3f kScale{1 / 0.458F, 1 / 0.448F, 1 / 0.450F};
  const int width = pictures[0]->width;
  FeatureBand band = blank_band(count, width, 3);
  for (int i = 0; i < 2 * count; ++i) {
    for (int x = 0; x < width; ++x) {
      const Vec3f colour = pictures.at(i % 2)->at(x, first + i / 2);
      const auto [r, g, b] = kScale * (2.0F * colour - Vec3f{1, 1, 1} - kMean);
      std::ranges::copy(std::array{r, g, b}, band[i / 2].at(i % 2).at(x));
    }
  }
  return band;
}

// Gives the rows whose three inputs have arrived. `waiting` keeps those that later rows need.
FeatureBand convolved(const LpipsWeights::Layer& layer, int width, FeatureBand& waiting) {
  if (waiting.size() < 3) return {};
  const size_t rows = waiting.size() - 2;
  FeatureBand band = blank_band(rows, width, layer.outputs);
  // Neighbouring tasks share their weights.
  const auto convolve = [&](size_t task) {
    const size_t filter = task / (2 * rows) * kFilterGroup;
    const size_t y = task / 2 % rows;
    const auto input = [&](size_t row) { return waiting[row].at(task % 2).at(-1); };
    convolve_row({{input(y), input(y + 1), input(y + 2)},
                  layer.inputs,
                  &layer.weights[filter * 9 * layer.inputs],
                  &layer.biases[filter],
                  band[y].at(task % 2).at(0) + filter,
                  layer.outputs,
                  width});
  };
  parallel_each(2 * rows * layer.outputs / kFilterGroup, 1, convolve, Subnormals::flushed);
  for (RowPair& pair : band) {
    for (FeatureRow& row : pair) row.clear_from(width);
  }
  waiting.erase(waiting.begin(), waiting.end() - 2);
  return band;
}

// The greatest of each 2×2. An odd row waits for the next; an odd column is dropped.
FeatureBand pooled(int channels, int width, FeatureBand& waiting) {
  FeatureBand band = blank_band(waiting.size() / 2, width / 2, channels);
  parallel_each(2 * band.size(), [&](size_t task) {
    const size_t y = task / 2;
    for (int x = 0; x < width / 2; ++x) {
      const float* above = waiting[2 * y].at(task % 2).at(2 * x);
      const float* below = waiting[2 * y + 1].at(task % 2).at(2 * x);
      float* out = band[y].at(task % 2).at(x);
      for (int c = 0; c < channels; ++c) {
        out[c] =
            greater(greater(above[c], above[c + channels]), greater(below[c], below[c + channels]));
      }
    }
  });
  waiting.erase(waiting.begin(), waiting.begin() + 2 * std::ssize(band));
  return band;
}

// The sum over pixels of the weighted squared difference between features of unit length.
double band_distance(const FeatureBand& band, int width, const std::vector<float>& weights) {
  const auto inverse_length = [&](const float* values) {
    return 1 / (std::sqrt(std::transform_reduce(values, values + weights.size(), values, 0.0F)) +
                1e-10F);
  };
  std::vector<double> sums(band.size());
  parallel_each(band.size(), [&](size_t y) {
    for (int x = 0; x < width; ++x) {
      const float* a = band[y][0].at(x);
      const float* b = band[y][1].at(x);
      const float scale_a = inverse_length(a);
      const float scale_b = inverse_length(b);
      float sum = 0;
      for (size_t c = 0; c < weights.size(); ++c) {
        const float difference = scale_a * a[c] - scale_b * b[c];
        sum += weights[c] * difference * difference;
      }
      sums[y] += sum;
    }
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

Lpips::Lpips(LpipsWeights weights) : weights_(std::move(weights)) {
  for (LpipsWeights::Layer& layer : weights_.layers) {
    const size_t inputs = layer.inputs;
    std::vector<float> grouped(layer.weights.size());
    parallel_each(layer.outputs, kFilterGroup, [&](size_t filter) {
      const float* from = &layer.weights[filter * 9 * inputs];
      float* to = &grouped[(filter - filter % kFilterGroup) * 9 * inputs + filter % kFilterGroup];
      for (size_t i = 0; i < 9 * inputs; ++i) to[(i % 9 * inputs + i / 9) * kFilterGroup] = from[i];
    });
    layer.weights = std::move(grouped);
  }
}

double Lpips::distance(const Image& a, const Image& b, const std::function<void()>& poll) const {
  constexpr int kBandRows = 32;
  const std::vector<LpipsWeights::Layer>& layers = weights_.layers;
  std::vector<FeatureBand> unconvolved(layers.size());
  std::vector<FeatureBand> unpooled(layers.size());
  double total = 0;
  for (int first = 0; first < a.height; first += kBandRows) {
    if (poll) poll();
    FeatureBand band = scaled_band({&a, &b}, first, lesser(kBandRows, a.height - first));
    int width = a.width;
    int height = a.height;
    for (size_t i = 0; i < layers.size(); ++i) {
      const LpipsWeights::Layer& layer = layers[i];
      if (first == 0) unconvolved[i].push_back(blank_rows(width, layer.inputs));
      if (first + kBandRows >= a.height) band.push_back(blank_rows(width, layer.inputs));
      std::ranges::move(band, std::back_inserter(unconvolved[i]));
      band = convolved(layer, width, unconvolved[i]);
      if (layer.importance.empty()) continue;
      total += band_distance(band, width, layer.importance) / width / height;
      if (i + 1 == layers.size()) break;
      std::ranges::move(band, std::back_inserter(unpooled[i]));
      band = pooled(layer.outputs, width, unpooled[i]);
      width /= 2;
      height /= 2;
    }
  }
  return total;
}

}  // namespace splat

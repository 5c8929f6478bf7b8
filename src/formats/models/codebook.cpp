#include "formats/models/codebook.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "model/packing.h"

namespace splat {
namespace {

// A value, with the weight of itself and of those since the mark below.
struct Mark {
  float value, weight;
};

template <class Visit>
void for_each_number(const VectorRows& rows, std::span<const float> weights, const Visit& visit) {
  for (size_t i = 0; i < rows.count; ++i) {
    const float weight = weights.empty() ? 1 : weights[i];
    for (const Vec3f& v : rows[i]) {
      visit(Mark{v.x, weight});
      visit(Mark{v.y, weight});
      visit(Mark{v.z, weight});
    }
  }
}

// The two ends of each bin of values that share a sign, an exponent and 11 more bits.
std::vector<Mark> binned_marks(const VectorRows& rows, std::span<const float> weights) {
  constexpr int kBinBits = 20;
  struct Bin {
    float low = Bounds::kFar, high = -Bounds::kFar;
    float low_weight = 0, other_weight = 0;
  };
  std::vector<Bin> bins(1 << kBinBits);
  for_each_number(rows, weights, [&](Mark number) {
    Bin& bin = bins[std::bit_cast<uint32_t>(number.value) >> (32 - kBinBits)];
    bin.low = std::min(bin.low, number.value);
    bin.high = std::max(bin.high, number.value);
    (bin.low_weight == 0 ? bin.low_weight : bin.other_weight) += number.weight;
  });
  std::vector<Mark> marks;
  for (const Bin& bin : bins) {
    if (bin.high >= bin.low) marks.push_back({bin.low, bin.low_weight});
    if (bin.high > bin.low) marks.push_back({bin.high, bin.other_weight});
  }
  return marks;
}

std::vector<Mark> ascending_marks(const VectorRows& rows, std::span<const float> weights) {
  constexpr size_t kMostSorted = 32768;
  std::vector<Mark> marks;
  if (rows.count * rows.width > kMostSorted) {
    marks = binned_marks(rows, weights);
  } else {
    for_each_number(rows, weights, [&](Mark number) { marks.push_back(number); });
  }
  std::ranges::sort(marks, {}, &Mark::value);
  return marks;
}

}  // namespace

Codebook::Codebook(const VectorRows& rows, std::span<const float> weights, size_t most) {
  const std::vector<Mark> marks = ascending_marks(rows, weights);
  // The best levels have a density of the cube root of the values', which gives the gap between two
  // neighbouring marks this share of them. No gap has a use for more than one level.
  std::vector<double> shares(marks.size());
  size_t distinct = 1;
  for (size_t i = 1; i < marks.size(); ++i) {
    const double gap = static_cast<double>(marks[i].value) - marks[i - 1].value;
    shares[i] = std::cbrt(gap * gap * marks[i].weight);
    if (gap > 0) ++distinct;
  }
  double step = 0;
  for (int pass = 0; distinct > most && pass < 16; ++pass) {
    double total = 0;
    for (const double share : shares) total += pass == 0 ? share : lesser(share, step);
    step = total / static_cast<double>(most - 1);
  }

  const float highest = marks.back().value;
  levels_.push_back(marks.front().value);
  double owed = 0;
  for (size_t i = 1; marks[i - 1].value < highest && levels_.size() + 1 < most; ++i) {
    owed += lesser(shares[i], step);
    if (owed < step || marks[i].value == levels_.back()) continue;
    levels_.push_back(marks[i].value);
    owed -= step;
  }
  if (levels_.back() < highest) levels_.push_back(highest);
  midpoints_.fill(Bounds::kFar);
  for (size_t i = 1; i < levels_.size(); ++i) {
    midpoints_[i - 1] = std::midpoint(levels_[i - 1], levels_[i]);
  }
}

}  // namespace splat

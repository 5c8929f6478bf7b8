#include "formats/models/palette.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "base/parallel.h"

namespace splat {
namespace {

// Plain k-means takes time in proportion to its centres, so a large palette is made in two or three
// levels: vectors are split into cells, and each cell gets a share of the entries.
constexpr size_t kMaxFlatCentres = 512;
constexpr int kMaxSplits = 2;
constexpr int kIterations = 5;
constexpr size_t kSamplesPerCell = 256;

using Members = std::vector<uint32_t>;

struct Points {
  std::span<const float> values, weights;
  size_t width;

  [[nodiscard]] std::span<const float> at(size_t i) const {
    return values.subspan(i * width, width);
  }
};

// Centres in groups, one component after another, so that a search runs in vector registers.
class CentreSearch {
 public:
  CentreSearch(std::span<const float> centres, size_t width) {
    const size_t count = centres.size() / width;
    Lanes far;
    far.fill(std::numeric_limits<float>::infinity());
    half_squares_.assign(divide_up(count, kLanes), far);
    components_.resize(half_squares_.size() * width);
    for (size_t c = 0; c < count; ++c) {
      float square = 0;
      for (size_t d = 0; d < width; ++d) {
        const float value = centres[c * width + d];
        components_[c / kLanes * width + d][c % kLanes] = value;
        square += value * value;
      }
      half_squares_[c / kLanes][c % kLanes] = square / 2;
    }
  }

  // The least |p - c|² has the least |c|²/2 - p · c.
  [[nodiscard]] uint32_t nearest(std::span<const float> point) const {
    float least = std::numeric_limits<float>::infinity();
    size_t best = 0;
    const Lanes* component = components_.data();
    for (size_t group = 0; group < half_squares_.size(); ++group) {
      Lanes cost = half_squares_[group];
      for (const float value : point) {
#pragma GCC unroll 32
        for (size_t lane = 0; lane < kLanes; ++lane) cost[lane] -= value * (*component)[lane];
        ++component;
      }
      for (size_t lane = 0; lane < kLanes; ++lane) {
        if (cost[lane] < least) {
          least = cost[lane];
          best = group * kLanes + lane;
        }
      }
    }
    return best;
  }

 private:
  static constexpr size_t kLanes = 32;
  using Lanes = std::array<float, kLanes>;

  std::vector<Lanes> components_;
  std::vector<Lanes> half_squares_;
};

// The members nearest to each centre. Centres that have none are left out.
std::vector<Members> assign(const Points& points, const Members& members,
                            std::span<const float> centres) {
  const CentreSearch search(centres, points.width);
  std::vector<uint32_t> labels(members.size());
  parallel_each(labels.size(),
                [&](size_t i) { labels[i] = search.nearest(points.at(members[i])); });
  std::vector<Members> cells(centres.size() / points.width);
  for (size_t i = 0; i < labels.size(); ++i) cells[labels[i]].push_back(members[i]);
  std::erase_if(cells, [](const Members& cell) { return cell.empty(); });
  return cells;
}

std::vector<float> means_of(const Points& points, std::span<const Members> cells) {
  std::vector<float> means;
  std::vector<double> sum;
  for (const Members& cell : cells) {
    sum.assign(points.width, 0);
    double total = 0;
    for (const uint32_t i : cell) {
      const double weight = points.weights[i];
      for (size_t d = 0; d < sum.size(); ++d) sum[d] += weight * points.at(i)[d];
      total += weight;
    }
    for (const double value : sum) means.push_back(static_cast<float>(value / total));
  }
  return means;
}

// The weighted squared error of each member, were one entry to stand for them all.
std::vector<double> errors_of(const Points& points, const Members& members) {
  const std::vector<float> mean = means_of(points, std::span(&members, 1));
  std::vector<double> errors(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    for (size_t d = 0; d < mean.size(); ++d) {
      const double difference = static_cast<double>(points.at(members[i])[d]) - mean[d];
      errors[i] += difference * difference;
    }
    errors[i] *= points.weights[members[i]];
  }
  return errors;
}

// Starts from `count` different members, drawn in proportion to their errors.
std::vector<Members> k_means(const Points& points, const Members& members, size_t count) {
  const std::vector<double> errors = errors_of(points, members);
  std::minstd_rand random(members.front() + 1);
  std::vector<std::pair<double, uint32_t>> draws(members.size());
  for (size_t i = 0; i < draws.size(); ++i) {
    const double uniform = static_cast<double>(random()) / std::minstd_rand::modulus;
    draws[i] = {errors[i] / std::log(uniform), members[i]};
  }
  std::ranges::partial_sort(draws, draws.begin() + count);
  std::vector<float> centres;
  for (size_t c = 0; c < count; ++c) {
    const std::span<const float> point = points.at(draws[c].second);
    centres.insert(centres.end(), point.begin(), point.end());
  }

  Members sample;
  const size_t step = divide_up(members.size(), count * kSamplesPerCell);
  for (size_t i = 0; i < members.size(); i += step) sample.push_back(members[i]);
  for (int iteration = 1; iteration < kIterations; ++iteration) {
    centres = means_of(points, assign(points, sample, centres));
  }
  return assign(points, members, centres);
}

// Gives each cell one entry, and the rest of `most` in proportion to its error.
std::vector<size_t> share_out(const Points& points, std::span<const Members> cells, size_t most) {
  std::vector<double> errors(cells.size());
  parallel_each(cells.size(), [&](size_t c) {
    const std::vector<double> each = errors_of(points, cells[c]);
    errors[c] = std::accumulate(each.begin(), each.end(), 0.0);
  });
  std::vector<size_t> shares(cells.size(), 1);
  const auto need = [&](size_t c) {
    return shares[c] < cells[c].size() ? errors[c] / shares[c] : 0;
  };
  for (size_t given = cells.size(); given < most; ++given) {
    size_t neediest = 0;
    for (size_t c = 1; c < cells.size(); ++c) {
      if (need(c) > need(neediest)) neediest = c;
    }
    if (need(neediest) == 0) break;
    ++shares[neediest];
  }
  return shares;
}

std::vector<Members> cluster(const Points& points, const Members& members, size_t most,
                             int splits) {
  std::vector<Members> clusters;
  if (members.size() <= most) {
    for (const uint32_t member : members) clusters.push_back({member});
    return clusters;
  }
  if (most <= kMaxFlatCentres || splits == kMaxSplits) {
    return k_means(points, members, std::min(most, kMaxFlatCentres));
  }
  const std::vector<Members> cells = k_means(points, members, static_cast<size_t>(std::sqrt(most)));
  const std::vector<size_t> shares = share_out(points, cells, most);
  std::vector<std::vector<Members>> parts(cells.size());
  parallel_each(cells.size(),
                [&](size_t c) { parts[c] = cluster(points, cells[c], shares[c], splits + 1); });
  for (std::vector<Members>& part : parts) std::ranges::move(part, std::back_inserter(clusters));
  return clusters;
}

}  // namespace

Codebook::Codebook(std::vector<float> values, size_t most) {
  std::ranges::sort(values);
  // The best levels have a density of the cube root of the values', which gives the gap between two
  // neighbouring values this share of them. No gap has a use for more than one level.
  std::vector<float> shares(values.size());
  size_t distinct = 1;
  for (size_t i = 1; i < values.size(); ++i) {
    const double gap = static_cast<double>(values[i]) - values[i - 1];
    shares[i] = static_cast<float>(std::cbrt(gap * gap));
    if (gap > 0) ++distinct;
  }
  double step = 0;
  for (int pass = 0; distinct > most && pass < 16; ++pass) {
    double total = 0;
    for (const float share : shares) total += pass == 0 ? share : lesser<double>(share, step);
    step = total / static_cast<double>(most - 1);
  }

  levels_.push_back(values.front());
  double owed = 0;
  for (size_t i = 1; values[i - 1] < values.back() && levels_.size() + 1 < most; ++i) {
    owed += lesser<double>(shares[i], step);
    if (owed < step || values[i] == levels_.back()) continue;
    levels_.push_back(values[i]);
    owed -= step;
  }
  if (levels_.back() < values.back()) levels_.push_back(values.back());
  for (size_t i = 1; i < levels_.size(); ++i) {
    midpoints_.push_back(std::midpoint(levels_[i - 1], levels_[i]));
  }
}

uint8_t Codebook::nearest(float value) const {
  return std::ranges::lower_bound(midpoints_, value) - midpoints_.begin();
}

Palette make_palette(std::span<const float> vectors, std::span<const float> weights, size_t most) {
  const Points points{vectors, weights, vectors.size() / weights.size()};
  Members all(weights.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<Members> clusters = cluster(points, all, most, 0);
  Palette palette{means_of(points, clusters), std::vector<uint32_t>(all.size())};
  for (size_t entry = 0; entry < clusters.size(); ++entry) {
    for (const uint32_t member : clusters[entry]) palette.labels[member] = entry;
  }
  return palette;
}

}  // namespace splat

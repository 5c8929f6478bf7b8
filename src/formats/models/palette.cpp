#include "formats/models/palette.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <random>
#include <unordered_set>

#include "base/parallel.h"
#include "base/ranges.h"
#include "formats/models/centres.h"
#include "model/packing.h"

namespace splat {
namespace {

// Plain k-means takes time in proportion to its centres, so a large palette is made in two or three
// levels: rows are split into cells, and each cell gets a share of the entries.
constexpr size_t kMaxFlatCentres = 512;
constexpr int kMaxSplits = 2;
constexpr int kPasses = 2;
constexpr size_t kSamplesPerCentre = 128;

// Some of the rows.
struct Cell {
  const VectorRows* rows;
  std::span<const float> weights;
  std::vector<uint32_t> members;

  [[nodiscard]] size_t size() const { return members.size(); }
  [[nodiscard]] Cell empty() const { return {rows, weights}; }
  [[nodiscard]] std::span<const Vec3f> row(size_t i) const { return (*rows)[members[i]]; }
  [[nodiscard]] Centres::Point point(size_t i) const {
    return {row(i).data(), weights[members[i]]};
  }

  // Members lie far apart, where the processor cannot guess the next.
  [[gnu::always_inline]] void prefetch_after(size_t i) const {
    constexpr size_t kAhead = 8;
    constexpr size_t kCacheLine = 64;
    const size_t next = std::min(i + kAhead, size() - 1);
    const std::string_view bytes = bytes_of(row(next));
    for (size_t at = 0; at < bytes.size(); at += kCacheLine) __builtin_prefetch(&bytes[at]);
    __builtin_prefetch(&bytes.back());
    __builtin_prefetch(&weights[members[next]]);
  }
};

// Which of `count` clusters each member of a cell is in.
struct Clusters {
  size_t count;
  std::vector<uint32_t> labels;
};

// The weighted mean of each cluster. Those with no member are left out.
Palette palette_of(const Cell& cell, Clusters clusters) {
  const size_t width = cell.rows->width;
  std::vector<Vec3d> sums(clusters.count * width);
  std::vector<double> totals(clusters.count);
  for (size_t i = 0; i < cell.size(); ++i) {
    cell.prefetch_after(i);
    const double weight = cell.point(i).weight;
    Vec3d* sum = &sums[clusters.labels[i] * width];
    for (const Vec3f& v : cell.row(i)) *sum++ += weight * v.as<double>();
    totals[clusters.labels[i]] += weight;
  }
  Palette palette{.labels = std::move(clusters.labels)};
  std::vector<uint32_t> entry_of(clusters.count);
  for (size_t c = 0; c < clusters.count; ++c) {
    if (totals[c] == 0) continue;
    entry_of[c] = palette.entries.size() / width;
    for (const Vec3d& sum : std::span(&sums[c * width], width)) {
      palette.entries.push_back((1 / totals[c] * sum).as<float>());
    }
  }
  for (uint32_t& label : palette.labels) label = entry_of[label];
  return palette;
}

std::vector<Vec3f> mean_of(const Cell& cell) {
  return palette_of(cell, {1, std::vector<uint32_t>(cell.size())}).entries;
}

// The weighted squared error of each member, were one entry to stand for them all.
std::vector<double> errors_of(const Cell& cell, std::span<const Vec3f> entry) {
  constexpr size_t kGrain = 16384;
  std::vector<double> errors(cell.size());
  parallel_each(cell.size(), kGrain, [&](size_t i) {
    cell.prefetch_after(i);
    Vec3d squares{};
    for (size_t k = 0; k < entry.size(); ++k) {
      const Vec3d difference = cell.row(i)[k].as<double>() - entry[k].as<double>();
      squares += difference * difference;
    }
    errors[i] = cell.point(i).weight * (squares.x + squares.y + squares.z);
  });
  return errors;
}

// Every `step`th member, and those that such a sample must not miss. Each of those has as much
// error as many samples stand for; taking more of them would draw the centres away from the rest.
Cell sample_of(const Cell& cell, size_t step) {
  constexpr double kSamplesOutweighed = 16;
  Cell sample = cell.empty();
  for (size_t i = 0; i < cell.size(); i += step) sample.members.push_back(cell.members[i]);
  const std::vector<double> errors = errors_of(cell, mean_of(sample));
  const double total = std::accumulate(errors.begin(), errors.end(), 0.0);
  const double large = kSamplesOutweighed * total / static_cast<double>(sample.size());
  for (size_t i = 0; i < cell.size(); ++i) {
    if (errors[i] > large && i % step != 0) sample.members.push_back(cell.members[i]);
  }
  return sample;
}

// The members' places in the order of a draw without replacement, in proportion to their errors.
std::vector<uint32_t> drawn_by_error(const Cell& cell) {
  const std::vector<double> errors = errors_of(cell, mean_of(cell));
  std::minstd_rand random(cell.members.front() + 1);
  std::vector<std::pair<double, uint32_t>> draws(cell.size());
  for (size_t i = 0; i < draws.size(); ++i) {
    const double uniform = static_cast<double>(random()) / std::minstd_rand::modulus;
    draws[i] = {errors[i] / std::log(uniform), i};
  }
  std::ranges::sort(draws);
  return mapped(draws, [](const auto& draw) { return draw.second; });
}

struct Fit {
  Centres centres;
  Clusters clusters;
};

// Hartigan's method: each member in turn goes to the cluster where it adds least to the error, and
// the centres move at once. With few members to a cluster, two passes of that beat five of Lloyd's
// method, in which a member's own pull on its centre keeps it where it is.
Fit fit_centres(const Cell& cell, size_t most) {
  const std::vector<uint32_t> order = drawn_by_error(cell);
  std::vector<uint32_t> labels(cell.size(), Centres::kNone);
  std::vector<Centres::Point> seeds;
  std::unordered_set<std::string_view> seen;
  for (size_t k = 0; k < order.size() && seeds.size() < most; ++k) {
    if (!seen.insert(bytes_of(cell.row(order[k]))).second) continue;
    labels[order[k]] = seeds.size();
    seeds.push_back(cell.point(order[k]));
  }
  Centres centres(seeds, cell.rows->width);
  std::vector<uint32_t> sizes(seeds.size(), 1);

  for (int pass = 0; pass < kPasses; ++pass) {
    for (size_t first = 0; first < order.size(); first += Centres::kBatch) {
      const size_t count = std::min(Centres::kBatch, order.size() - first);
      Centres::Batch batch;
      for (size_t p = 0; p < batch.size(); ++p) {
        const uint32_t i = order[first + std::min(p, count - 1)];
        batch[p] = cell.point(i);
        batch[p].cluster = labels[i];
      }
      const Centres::Choices choices = centres.cheapest(batch);
      for (size_t p = 0; p < count; ++p) {
        const uint32_t from = batch[p].cluster;
        const uint32_t to = choices[p];
        if (from != Centres::kNone) {
          if (from == to || sizes[from] == 1 || !centres.gains(batch[p], to)) continue;
          --sizes[from];
        }
        centres.move(batch[p], to);
        labels[order[first + p]] = to;
        ++sizes[to];
      }
    }
  }
  return {std::move(centres), {seeds.size(), std::move(labels)}};
}

// A fit takes one thread, so with many members to a centre it sees only a sample of them.
Clusters k_means(const Cell& cell, size_t most) {
  const size_t step = cell.size() / (most * kSamplesPerCentre);
  if (step < 2) return fit_centres(cell, most).clusters;
  const Fit fit = fit_centres(sample_of(cell, step), most);
  std::vector<uint32_t> labels(cell.size());
  parallel_each(divide_up(cell.size(), Centres::kBatch), [&](size_t b) {
    const size_t first = b * Centres::kBatch;
    const size_t count = std::min(Centres::kBatch, cell.size() - first);
    Centres::Batch batch;
    for (size_t p = 0; p < batch.size(); ++p) {
      cell.prefetch_after(first + p);
      batch[p] = {cell.row(first + std::min(p, count - 1)).data(), 0};
    }
    std::copy_n(fit.centres.cheapest(batch).begin(), count, &labels[first]);
  });
  return {fit.clusters.count, std::move(labels)};
}

// Gives each cell that has members one entry, and the rest of `most` in proportion to its error.
std::vector<size_t> share_out(std::span<const Cell> cells, size_t most) {
  std::vector<double> errors(cells.size());
  parallel_each(cells.size(), [&](size_t c) {
    const std::vector<double> each = errors_of(cells[c], mean_of(cells[c]));
    errors[c] = std::accumulate(each.begin(), each.end(), 0.0);
  });
  std::vector<size_t> shares(cells.size());
  std::priority_queue<std::pair<double, size_t>> needs;
  size_t given = 0;
  const auto give = [&](size_t c) {
    ++given;
    ++shares[c];
    if (shares[c] < cells[c].size() && errors[c] > 0) needs.emplace(errors[c] / shares[c], c);
  };
  for (size_t c = 0; c < cells.size(); ++c) {
    if (cells[c].size() > 0) give(c);
  }
  while (given < most && !needs.empty()) {
    const size_t neediest = needs.top().second;
    needs.pop();
    give(neediest);
  }
  return shares;
}

Palette cluster(const Cell& cell, size_t most, int splits) {
  if (cell.size() <= most) {
    std::vector<uint32_t> labels(cell.size());
    std::iota(labels.begin(), labels.end(), 0);
    return palette_of(cell, {cell.size(), std::move(labels)});
  }
  if (most <= kMaxFlatCentres || splits == kMaxSplits) {
    return palette_of(cell, k_means(cell, std::min(most, kMaxFlatCentres)));
  }
  Clusters split = k_means(cell, static_cast<size_t>(std::sqrt(most)));
  std::vector<Cell> cells(split.count, cell.empty());
  for (size_t i = 0; i < cell.size(); ++i)
    cells[split.labels[i]].members.push_back(cell.members[i]);
  const std::vector<size_t> shares = share_out(cells, most);
  std::vector<Palette> parts(cells.size());
  parallel_each(cells.size(),
                [&](size_t c) { parts[c] = cluster(cells[c], shares[c], splits + 1); });

  Palette whole{.labels = std::move(split.labels)};
  std::vector<uint32_t> first_entries;
  whole.entries.reserve(most * cell.rows->width);
  for (const Palette& part : parts) {
    first_entries.push_back(whole.entries.size() / cell.rows->width);
    whole.entries.insert(whole.entries.end(), part.entries.begin(), part.entries.end());
  }
  std::vector<size_t> done(cells.size());
  for (uint32_t& label : whole.labels) {
    const uint32_t c = label;
    // A part is missing if another task has thrown, and so cancelled the loop above.
    label = first_entries[c] + parts[c].labels.at(done[c]++);
  }
  return whole;
}

}  // namespace

Palette make_palette(const VectorRows& rows, std::span<const float> weights, size_t most) {
  Cell all{&rows, weights, std::vector<uint32_t>(rows.count)};
  std::iota(all.members.begin(), all.members.end(), 0);
  return cluster(all, most, 0);
}

}  // namespace splat

// Pairs are chosen in two rounds: a shortlist by likeness, and from it the final choice by counting
// matches among the coarsest features.
#include "sfm/matching/pairs.h"

#include <algorithm>
#include <numeric>

#include "base/components.h"
#include "sfm/matching/likeness.h"
#include "sfm/pile.h"

namespace splat::sfm {
namespace {

constexpr size_t kMostToMatchAll = 40;
constexpr size_t kMostToCountAll = 128;
constexpr size_t kCountedFeatures = 512;
// With fewer matches among those, most pairs do not overlap.
constexpr uint16_t kTellingCount = 10;

// In pairs for each picture.
struct Budget {
  size_t near;     // The best, with a video's neighbours.
  size_t far;      // From other places.
  size_t guessed;  // Next in the order of the names.
  size_t by_gps;
  size_t all;
};
constexpr Budget kShortlist{.near = 12, .far = 8, .guessed = 4, .by_gps = 12, .all = 40};
constexpr Budget kFinal{.near = 11, .far = 2, .guessed = 2, .by_gps = 4, .all = 15};
constexpr std::array<uint32_t, 8> kVideoSteps{1, 2, 3, 4, 6, 8, 12, 16};

std::vector<Pair> all_pairs(size_t pictures) {
  std::vector<Pair> pairs;
  pairs.reserve(pictures * (pictures - 1) / 2);
  for (uint32_t a = 0; a < pictures; ++a) {
    for (uint32_t b = a + 1; b < pictures; ++b) pairs.push_back({a, b});
  }
  return pairs;
}

struct Ranking {
  std::vector<Pair> pairs;  // The best first.
  size_t telling;           // How many probably overlap.
};

// A counting sort, which keeps the order of equals.
Ranking rank_pairs(std::span<const Pair> pairs, std::span<const uint16_t> scores,
                   uint16_t telling) {
  std::vector<size_t> places(0x10000);
  for (const uint16_t score : scores) ++places[score];
  std::exclusive_scan(places.rbegin(), places.rend(), places.rbegin(), size_t{0});
  std::vector<Pair> ranked(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) ranked[places[scores[i]]++] = pairs[i];
  return {std::move(ranked), places[telling]};
}

class PairGraph {
 public:
  explicit PairGraph(std::span<const Whereabouts> whereabouts)
      : whereabouts_(whereabouts),
        pictures_(whereabouts.size()),
        neighbours_(pictures_),
        joined_(pictures_ * pictures_) {}

  void add_steps(uint32_t step, bool in_videos) {
    for (uint32_t a = 0; a + step < pictures_; ++a) {
      if (whereabouts_[a].is_video == in_videos &&
          whereabouts_[a].sequence == whereabouts_[a + step].sequence)
        add(a, a + step);
    }
  }

  void add_nearest_by_gps(size_t count) {
    std::vector<std::vector<uint32_t>> nearest(pictures_);
    parallel_each(pictures_, [&](uint32_t a) { nearest[a] = nearest_by_gps(a, count); });
    for (uint32_t a = 0; a < pictures_; ++a) {
      for (const uint32_t b : nearest[a]) add(a, b);
    }
  }

  // Adds maximum spanning forests, one upon another. Each gives every picture its best remaining
  // pair, and also every group of pictures its best to the rest, so none is left as a clique.
  void fill(std::span<const Pair> ranked, size_t per_picture) {
    const size_t wanted = per_picture - std::min(per_picture, (size_ + pictures_ / 2) / pictures_);
    if (wanted == 0) return;
    std::vector forests(wanted, Components(pictures_));
    for (const auto [a, b] : ranked) {
      // What the last forest joins, all do.
      if (forests.back().root(a) == forests.back().root(b) || !add(a, b)) continue;
      for (size_t i = 0; !forests[i].join(a, b);) ++i;
    }
  }

  // Gives each picture the best of several other places: pictures that it ranks above all their
  // neighbours. These close loops and join separate passes, even where its many neighbours in time
  // all score more.
  void add_far(std::span<const Pair> ranked, size_t count) {
    const auto places = neighbours_;
    std::vector<bool> outranked(joined_.size());
    std::vector<size_t> taken(pictures_);
    const auto offer = [&](uint32_t a, uint32_t b) {
      if (taken[a] == count) return;
      if (!outranked[a * pictures_ + b] && add(a, b)) ++taken[a];
      for (const uint32_t other : places[b]) outranked[a * pictures_ + other] = true;
    };
    for (const auto [a, b] : ranked) {
      offer(a, b);
      offer(b, a);
    }
  }

  [[nodiscard]] std::vector<Pair> sorted() const {
    std::vector<Pair> pairs;
    for (uint32_t a = 0; a < pictures_; ++a) {
      for (const uint32_t b : neighbours_[a]) {
        if (a < b) pairs.push_back({a, b});
      }
    }
    std::ranges::sort(pairs);
    return pairs;
  }

 private:
  // False if they were joined already.
  bool add(uint32_t a, uint32_t b) {
    if (joined_[a * pictures_ + b]) return false;
    joined_[a * pictures_ + b] = joined_[b * pictures_ + a] = true;
    neighbours_[a].push_back(b);
    neighbours_[b].push_back(a);
    ++size_;
    return true;
  }

  // Phones give many photos the same fix; of those, the nearest in order come first.
  [[nodiscard]] std::vector<uint32_t> nearest_by_gps(uint32_t a, size_t count) const {
    const std::optional<Vec3d>& own = whereabouts_[a].gps;
    if (!own) return {};
    std::vector<std::tuple<double, uint32_t, uint32_t>> others;
    for (uint32_t b = 0; b < pictures_; ++b) {
      if (const auto& other = whereabouts_[b].gps; other && b != a)
        others.emplace_back(length(*other - *own), std::max(a, b) - std::min(a, b), b);
    }
    std::vector<uint32_t> nearest(std::min(count, others.size()));
    std::ranges::partial_sort(others, others.begin() + std::ssize(nearest));
    for (size_t i = 0; i < nearest.size(); ++i) nearest[i] = std::get<2>(others[i]);
    return nearest;
  }

  std::span<const Whereabouts> whereabouts_;
  size_t pictures_;
  size_t size_ = 0;
  std::vector<std::vector<uint32_t>> neighbours_;
  std::vector<bool> joined_;
};

std::vector<Pair> choose_within(const Budget& budget, const Ranking& ranking,
                                std::span<const Whereabouts> whereabouts) {
  PairGraph graph(whereabouts);
  for (const uint32_t step : kVideoSteps) graph.add_steps(step, true);
  graph.fill(ranking.pairs, budget.near);
  graph.add_far({ranking.pairs.data(), ranking.telling}, budget.far);
  // Only now, since pictures that these join need not show one place.
  for (uint32_t step = 1; step <= budget.guessed; ++step) graph.add_steps(step, false);
  graph.add_nearest_by_gps(budget.by_gps);
  graph.fill(ranking.pairs, budget.all);
  return graph.sorted();
}

}  // namespace

std::vector<Pair> choose_pairs(std::span<const Features> features,
                               std::span<const Whereabouts> whereabouts, Matcher& matcher,
                               const Tick& tick) {
  std::vector<Pair> pairs = all_pairs(features.size());
  if (features.size() <= kMostToMatchAll) return pairs;
  double done = 0;
  if (features.size() > kMostToCountAll) {
    done = 0.2;
    const auto likeness = likeness_of_all_pairs(features, part_of(tick, 0, done));
    pairs = choose_within(kShortlist, rank_pairs(pairs, likeness, 0), whereabouts);
  }
  const auto counts = matcher.count(pairs, kCountedFeatures, part_of(tick, done, 1));
  return choose_within(kFinal, rank_pairs(pairs, counts, kTellingCount), whereabouts);
}

}  // namespace splat::sfm

// Pairs are chosen in two rounds: a shortlist by likeness, and from it the final choice by counting
// matches among the coarsest features.
#include "sfm/matching/pairs.h"

#include <algorithm>
#include <numeric>

#include "base/components.h"
#include "base/ranges.h"
#include "sfm/matching/candidates.h"
#include "sfm/nearby.h"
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
      : whereabouts_(whereabouts), pictures_(whereabouts.size()), neighbours_(pictures_) {}

  void add_steps(uint32_t step, bool in_videos) {
    for (uint32_t a = 0; a + step < pictures_; ++a) {
      if (whereabouts_[a].is_video == in_videos &&
          whereabouts_[a].sequence == whereabouts_[a + step].sequence)
        add(a, a + step);
    }
  }

  void add_nearest_by_gps(size_t count) {
    std::vector<std::vector<uint32_t>> nearest(pictures_);
    const Nearby nearby(mapped(whereabouts_, &Whereabouts::gps));
    parallel_each(pictures_, [&](uint32_t a) { nearest[a] = nearby.nearest(a, count); });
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
    // Two for each pair: what it offers to its first picture, and to its second.
    const auto offer = [&](size_t i) {
      const auto [a, b] = ranked[i / 2];
      return i % 2 == 0 ? std::pair(a, b) : std::pair(b, a);
    };
    std::vector<std::vector<uint32_t>> offers_to(pictures_);
    for (uint32_t i = 0; i < 2 * ranked.size(); ++i) offers_to[offer(i).first].push_back(i);
    std::vector<uint8_t> is_place(2 * ranked.size());
    parallel_each(pictures_, [&](size_t picture) {
      std::vector<bool> is_outranked(pictures_);
      for (const uint32_t i : offers_to[picture]) {
        is_place[i] = is_outranked[offer(i).second] ? 0 : 1;
        for (const uint32_t other : neighbours_[offer(i).second]) is_outranked[other] = true;
      }
    });
    std::vector<size_t> taken(pictures_);
    for (size_t i = 0; i < is_place.size(); ++i) {
      const auto [a, b] = offer(i);
      if (is_place[i] != 0 && taken[a] < count && add(a, b)) ++taken[a];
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
    if (std::ranges::count(neighbours_[a], b) > 0) return false;
    neighbours_[a].push_back(b);
    neighbours_[b].push_back(a);
    ++size_;
    return true;
  }

  std::span<const Whereabouts> whereabouts_;
  size_t pictures_;
  size_t size_ = 0;
  std::vector<std::vector<uint32_t>> neighbours_;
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
  if (features.size() <= kMostToMatchAll) return all_pairs(features.size());
  std::vector<Pair> pairs;
  double done = 0;
  if (features.size() > kMostToCountAll) {
    done = 0.2;
    const Candidates all = find_candidates(features, whereabouts, part_of(tick, 0, done));
    pairs = choose_within(kShortlist, rank_pairs(all.pairs, all.likeness, 0), whereabouts);
  } else {
    pairs = all_pairs(features.size());
  }
  const auto counts = matcher.count(pairs, kCountedFeatures, part_of(tick, done, 1));
  return choose_within(kFinal, rank_pairs(pairs, counts, kTellingCount), whereabouts);
}

}  // namespace splat::sfm

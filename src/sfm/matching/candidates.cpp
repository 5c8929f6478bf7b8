#include "sfm/matching/candidates.h"

#include <numeric>

#include "math/median.h"
#include "sfm/matching/likeness.h"
#include "sfm/nearby.h"
#include "sfm/pile.h"

namespace splat::sfm {
namespace {

// Cameras that tilt towards each other show one place from ten rows of a flight apart.
constexpr size_t kNeighbourhood = 256;
constexpr size_t kMostToKeepAll = 2048;
constexpr size_t kMostAlike = 256;

struct Candidate {
  uint32_t other;
  uint16_t likeness;
};
using Row = std::vector<Candidate>;

Row best_of(Row row, size_t count) {
  const auto is_better = [](Candidate x, Candidate y) {
    return std::tie(y.likeness, x.other) < std::tie(x.likeness, y.other);
  };
  const auto end = row.begin() + static_cast<ptrdiff_t>(std::min(count, row.size()));
  std::ranges::nth_element(row, end, is_better);
  return {row.begin(), end};
}

// How alike a picture's best few are. One alone may be so by chance.
double strength_of(const Row& row) {
  double sum = 0;
  for (const Candidate candidate : best_of(row, 4)) sum += candidate.likeness;
  return sum;
}

class Search {
 public:
  Search(std::span<const Features> features, std::span<const Whereabouts> whereabouts,
         const Tick& tick)
      : pictures_(features.size()),
        likeness_(features, tick),
        nearby_(mapped(whereabouts, &Whereabouts::gps)),
        uses_gps_(pictures_ > kNeighbourhood &&
                  std::ranges::any_of(whereabouts, [](auto& at) { return at.gps.has_value(); })) {
    if (uses_gps_) probe();
  }

  [[nodiscard]] Row row_of(uint32_t picture) const {
    if (uses_gps_) {
      // A fix that is wrong leads to pictures that look no more alike than any.
      Row row = near(picture);
      if (strength_of(row) > least_strength_) return row;
    } else if (pictures_ <= kMostToKeepAll) {
      return anywhere(picture, picture + 1);
    }
    return best_of(anywhere(picture, 0), kMostAlike);
  }

 private:
  [[nodiscard]] Row near(uint32_t picture) const {
    const std::vector<uint32_t> others = nearby_.nearest(picture, kNeighbourhood);
    const std::vector<uint16_t> scores = likeness_.to_some(picture, others);
    Row row(others.size());
    for (size_t i = 0; i < row.size(); ++i) row[i] = {others[i], scores[i]};
    return row;
  }

  [[nodiscard]] Row anywhere(uint32_t picture, uint32_t first) const {
    Row row;
    uint32_t other = first;
    for (const uint16_t score : likeness_.to_all(picture, first)) {
      if (other != picture) row.push_back({other, score});
      ++other;
    }
    return row;
  }

  // Compares a few pictures with all, to see whether GPS finds what looks do.
  void probe() {
    constexpr size_t kProbes = 64;
    struct Probe {
      double near, anywhere, chance;
    };
    std::vector<Probe> probes(kProbes);
    parallel_each(kProbes, [&](size_t i) {
      const auto picture = static_cast<uint32_t>(i * pictures_ / kProbes);
      const Row all = anywhere(picture, 0);
      Row scattered;
      for (size_t k = 0; k < kNeighbourhood / 8; ++k)
        scattered.push_back(all[k * all.size() / (kNeighbourhood / 8)]);
      probes[i] = {strength_of(near(picture)), strength_of(all), strength_of(scattered)};
    });
    const auto agrees = [](const Probe& probe) { return probe.near >= 0.95 * probe.anywhere; };
    uses_gps_ = 4 * static_cast<size_t>(std::ranges::count_if(probes, agrees)) >= 3 * kProbes;
    least_strength_ =
        std::lerp(median_of(probes, &Probe::chance), median_of(probes, &Probe::anywhere), 0.4);
  }

  size_t pictures_;
  Likeness likeness_;
  Nearby nearby_;
  bool uses_gps_;
  double least_strength_ = 0;
};

}  // namespace

std::vector<Pair> all_pairs(size_t pictures) {
  std::vector<Pair> pairs;
  pairs.reserve(pictures * (pictures - 1) / 2);
  for (uint32_t a = 0; a < pictures; ++a) {
    for (uint32_t b = a + 1; b < pictures; ++b) pairs.push_back({a, b});
  }
  return pairs;
}

Candidates find_candidates(std::span<const Features> features,
                           std::span<const Whereabouts> whereabouts, const Tick& tick) {
  const Search search(features, whereabouts, part_of(tick, 0, 0.7));
  std::vector<Row> rows(features.size());
  Pile pile(rows.size(), part_of(tick, 0.7, 1));
  pile.work_off([&](size_t /*worker*/) {
    for (; const auto picture = pile.take(); pile.hand_in())
      rows[*picture] = search.row_of(*picture);
  });
  // Each pair goes to the row of its first picture, which has been gone through by then.
  for (uint32_t b = 0; b < rows.size(); ++b) {
    for (const auto [a, likeness] : rows[b]) {
      if (a < b) rows[a].push_back({b, likeness});
    }
    std::erase_if(rows[b], [&](Candidate candidate) { return candidate.other < b; });
  }
  parallel_each(rows.size(), [&](size_t a) {
    std::ranges::sort(rows[a], {}, &Candidate::other);
    rows[a].erase(std::ranges::unique(rows[a], {}, &Candidate::other).begin(), rows[a].end());
  });
  Candidates candidates;
  for (uint32_t a = 0; a < rows.size(); ++a) {
    for (const auto [b, likeness] : rows[a]) {
      candidates.pairs.push_back({a, b});
      candidates.likeness.push_back(likeness);
    }
  }
  return candidates;
}

}  // namespace splat::sfm

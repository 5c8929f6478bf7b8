#include "sfm/matching/pairs.h"

#include <algorithm>
#include <set>

namespace splat::sfm {

std::vector<Pair> choose_pairs(std::span<const Features> features,
                               std::span<const Whereabouts> whereabouts, Matcher& matcher,
                               const Tick& tick) {
  const auto count = static_cast<uint32_t>(features.size());
  std::vector<Pair> all;
  for (uint32_t a = 0; a < count; ++a) {
    for (uint32_t b = a + 1; b < count; ++b) all.push_back({a, b});
  }
  if (count <= 40) return all;

  std::set<Pair> chosen;
  for (uint32_t a = 0; a < count; ++a) {
    for (const uint32_t step : {1, 2, 3, 4, 6, 8, 12, 16}) {
      if (a + step < count && whereabouts[a].sequence == whereabouts[a + step].sequence &&
          (whereabouts[a].is_video || step <= 2))
        chosen.insert({a, a + step});
    }
  }
  const std::vector<uint16_t> scores = matcher.count(all, 256, tick);
  std::vector<std::vector<std::pair<int, Pair>>> ranked(count);
  for (size_t i = 0; i < all.size(); ++i) {
    for (const uint32_t picture : {all[i].a, all[i].b})
      ranked[picture].emplace_back(-scores[i], all[i]);
  }
  for (auto& list : ranked) std::ranges::sort(list);
  while (chosen.size() < size_t{15} * count) {
    for (const auto& list : ranked) {
      for (const auto& [score, pair] : list) {
        if (chosen.insert(pair).second) break;
      }
    }
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace splat::sfm

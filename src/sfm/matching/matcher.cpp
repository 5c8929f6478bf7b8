#include "sfm/matching/matcher.h"

#include <algorithm>

#include "sfm/matching/cpu/kernels.h"
#include "sfm/matching/cuda/matcher.h"
#include "sfm/pile.h"

namespace splat::sfm {
namespace {

class CpuMatcher final : public Matcher {
 public:
  explicit CpuMatcher(std::span<const Features> features) : features_(features) {}

  std::vector<PairMatches> match(std::span<const Pair> pairs, const Tick& tick) override {
    std::vector<PairMatches> all(pairs.size());
    compare(pairs, kMostFeatures, tick,
            [&](size_t i, const std::vector<Match>& matches) { all[i] = {pairs[i], matches}; });
    return all;
  }

  std::vector<uint16_t> count(std::span<const Pair> pairs, size_t prefix,
                              const Tick& tick) override {
    std::vector<uint16_t> counts(pairs.size());
    compare(pairs, prefix, tick, [&](size_t i, const std::vector<Match>& matches) {
      counts[i] = static_cast<uint16_t>(matches.size());
    });
    return counts;
  }

 private:
  using Keep = std::function<void(size_t pair, const std::vector<Match>&)>;

  void compare(std::span<const Pair> pairs, size_t prefix, const Tick& tick,
               const Keep& keep) const {
    // Small pairs go in long runs, which share the transposing of their first picture.
    const size_t run = prefix <= 1024 ? 16 : 1;
    Pile pile(divide_up(pairs.size(), run), tick);
    pile.work_off([&](size_t /*worker*/) {
      const std::unique_ptr<Comparer> comparer = make_comparer();
      std::optional<uint32_t> held;
      for (; const auto item = pile.take(); pile.hand_in()) {
        for (size_t i = *item * run; i < std::min((*item + 1) * run, pairs.size()); ++i) {
          if (held != pairs[i].a) comparer->hold(coarsest(features_[pairs[i].a], prefix));
          held = pairs[i].a;
          keep(i, comparer->match(coarsest(features_[pairs[i].b], prefix)));
        }
      }
    });
  }

  std::span<const Features> features_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(std::span<const Features> features, std::optional<int> card,
                                      MemoryLimits memory) {
  if (card) return make_cuda_matcher(features, *card, memory.card);
  return std::make_unique<CpuMatcher>(features);
}

}  // namespace splat::sfm

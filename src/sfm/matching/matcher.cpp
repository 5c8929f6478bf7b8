#include "sfm/matching/matcher.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "base/parallel.h"
#include "base/threads.h"
#include "sfm/matching/cpu/kernels.h"
#include "sfm/matching/cuda/matcher.h"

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

  [[nodiscard]] std::span<const Descriptor> first_of(uint32_t picture, size_t prefix) const {
    const std::vector<Descriptor>& all = features_[picture].descriptors;
    return {all.data(), std::min(prefix, all.size())};
  }

  // Threads take runs of pairs in turn, so that the caller has work, and ticks, until the end.
  void compare(std::span<const Pair> pairs, size_t prefix, const Tick& tick,
               const Keep& keep) const {
    // Small pairs go in long runs, which share the transposing of their first picture.
    const size_t run = prefix <= 1024 ? 16 : 1;
    const std::thread::id caller = std::this_thread::get_id();
    if (tick) tick(0);
    constexpr std::chrono::milliseconds kTickPeriod{50};
    auto next_tick = std::chrono::steady_clock::now() + kTickPeriod;
    std::atomic<size_t> next = 0;
    const auto work = [&] {
      const std::unique_ptr<Comparer> comparer = make_comparer();
      std::optional<uint32_t> held;
      for (size_t first = 0; (first = next.fetch_add(run)) < pairs.size();) {
        if (const auto now = std::chrono::steady_clock::now();
            tick && std::this_thread::get_id() == caller && now >= next_tick) {
          next_tick = now + kTickPeriod;
          tick(static_cast<double>(first) / static_cast<double>(pairs.size()));
        }
        for (size_t i = first; i < std::min(first + run, pairs.size()); ++i) {
          if (held != pairs[i].a) comparer->hold(first_of(pairs[i].a, prefix));
          held = pairs[i].a;
          keep(i, comparer->match(first_of(pairs[i].b, prefix)));
        }
      }
    };
    parallel_each(thread_count(), [&](size_t /*worker*/) {
      try {
        work();
      } catch (...) {
        next = pairs.size();
        throw;
      }
    });
  }

  std::span<const Features> features_;
};

}  // namespace

std::unique_ptr<Matcher> make_matcher(std::span<const Features> features, std::optional<int> card) {
  if (card) return make_cuda_matcher(features, *card);
  return std::make_unique<CpuMatcher>(features);
}

}  // namespace splat::sfm

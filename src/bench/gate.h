// The quality guard: paired full trainings.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "bench/statistics.h"
#include "config/settings.h"
#include "data/dataset.h"
#include "run/observer.h"

namespace splat::bench {

struct Outcome {
  double psnr = 0;
  double seconds = 0;
  size_t splats = 0;
};

struct GatePair {
  int64_t seed = 0;
  Outcome a, b;
};

struct Gate {
  std::vector<GatePair> pairs;
  QualityBound bound;
};

// Trains and scores one arm with a seed.
using Training = std::function<Outcome(int64_t)>;
using PairHook = std::function<void(const GatePair&)>;

// `dataset` and `observer` must outlive the result. Throws UsageError if no views are held out.
Training training_of(const Dataset& dataset, const Settings& settings, Observer& observer);

// Adds pairs, with seeds counting up from `first_seed`, for as long as the answer is open.
Gate run_gate(const Training& a, const Training& b, int64_t first_seed, const PairHook& on_pair);

}  // namespace splat::bench

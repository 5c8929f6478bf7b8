// The quality guard: paired full trainings.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bench/statistics.h"
#include "config/settings.h"
#include "data/dataset.h"
#include "run/scoring.h"

namespace splat::bench {

struct NamedFigure {
  std::string name;
  double value;
};

struct Outcome {
  double psnr = 0;  // The one that is judged.
  double seconds = 0;
  size_t splats = 0;
  std::vector<NamedFigure> scores{};  // All that were measured.

  // Those, and then the splats and the seconds.
  [[nodiscard]] std::vector<NamedFigure> figures() const;
};

// How a trained model is scored.
struct Yardstick {
  std::string judged = "psnr";  // The name of one of Outcome::scores.
  Scorer* scorer = nullptr;     // For the scores that cost time, if any are wanted.
};

// One of Outcome::figures in each arm, by seed.
struct PairedFigure {
  std::string name;
  std::vector<double> a, b;
};

struct GatePair {
  int64_t seed = 0;
  Outcome a, b;
};

struct Gate {
  std::vector<GatePair> pairs;
  QualityBound bound;

  [[nodiscard]] std::vector<PairedFigure> figures() const;
};

// Trains and scores one arm with a seed.
using Training = std::function<Outcome(int64_t)>;
using PairHook = std::function<void(const GatePair&)>;

// Throws UsageError if no views are held out.
void require_held_out(const Dataset& dataset);

// `dataset`, `observer` and the scorer must outlive the result.
Training training_of(const Dataset& dataset, const Settings& settings, Observer& observer,
                     const Yardstick& yardstick = {});

// Adds pairs, with seeds counting up from `first_seed`, for as long as the answer is open.
Gate run_gate(const Training& a, const Training& b, int64_t first_seed, const PairHook& on_pair);

}  // namespace splat::bench

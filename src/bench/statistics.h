// The rules by which timings and scores are judged.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "bench/verdict.h"

namespace splat::bench {

inline constexpr size_t kFewestRepeats = 3;
inline constexpr size_t kMostRepeats = 10;
inline constexpr double kGateMarginDb = 0.1;

double mean(std::span<const double> values);
double median(std::span<const double> values);
// The sample standard deviation, of two values or more.
double sigma(std::span<const double> values);
double sigma_percent(std::span<const double> values);
// Of the sum of both. It never rounds to more than 100.
double share_percent(double part, double rest);

// Milliseconds per step, one figure for each repeat.
using Timing = std::vector<double>;
// Runs one repeat.
using Timer = std::function<double()>;

Timing time_alone(const Timer& timer);

// Positive is slower than the baseline.
struct Difference {
  double delta_percent = 0;
  double threshold_percent = 0;

  [[nodiscard]] bool faster() const { return delta_percent < -threshold_percent; }
  [[nodiscard]] bool slower() const { return delta_percent > threshold_percent; }
  [[nodiscard]] bool significant() const { return faster() || slower(); }
};

Difference difference(double baseline, double candidate, double baseline_sigma_percent);

struct Comparison {
  Timing a, b;
  Difference difference;
};

// Interleaves the arms, A being the baseline. Sigma from three repeats is often far too small, so
// three can only dismiss a difference: every significant one rests on ten.
Comparison compare(const Timer& a, const Timer& b);

// A timing, and the middle of the period over which it was taken, in seconds.
struct Sample {
  Timing timing;
  double at = 0;
};

// The baseline at a moment, from its samples in order of time: linear between them, level beyond.
double interpolate(std::span<const Sample> baseline, double at);
// The spread within the samples, which leaves out the drift between them.
double pooled_sigma_percent(std::span<const Sample> samples);

// One-sided 95% Student-t bounds on the mean of B - A, in dB.
struct QualityBound {
  double mean = 0;
  double lower = 0;
  double upper = 0;

  // Better, passed, failed or undecided.
  [[nodiscard]] Verdict verdict() const;
};

// Of kFewestRepeats to kMostRepeats paired differences.
QualityBound quality_bound(std::span<const double> differences);

}  // namespace splat::bench

#include "bench/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace splat::bench {

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double sigma(std::span<const double> values) {
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double sigma_percent(std::span<const double> values) { return 100 * sigma(values) / mean(values); }

double share_percent(double part, double rest) { return 100 * (part / (part + rest)); }

Timing time_alone(const Timer& timer) {
  Timing timing(kFewestRepeats);
  std::ranges::generate(timing, timer);
  return timing;
}

Difference difference(double baseline, double candidate, double baseline_sigma_percent) {
  return {100 * (candidate / baseline - 1), std::max(2 * baseline_sigma_percent, 1.0)};
}

Comparison compare(const Timer& a, const Timer& b) {
  Comparison result;
  const auto extend_to = [&](size_t repeats) {
    while (result.a.size() < repeats) {
      // AB, BA, AB...: a steady drift then falls on both arms alike.
      const bool a_first = result.a.size() % 2 == 0;
      if (a_first) result.a.push_back(a());
      result.b.push_back(b());
      if (!a_first) result.a.push_back(a());
    }
    result.difference = difference(mean(result.a), mean(result.b), sigma_percent(result.a));
  };
  extend_to(kFewestRepeats);
  if (std::abs(result.difference.delta_percent) > result.difference.threshold_percent * 2 / 3) {
    extend_to(kMostRepeats);
  }
  return result;
}

double interpolate(std::span<const Sample> baseline, double at) {
  const auto after = std::ranges::upper_bound(baseline, at, {}, &Sample::at);
  if (after == baseline.begin()) return mean(after->timing);
  const Sample& before = *std::prev(after);
  if (after == baseline.end()) return mean(before.timing);
  return std::lerp(mean(before.timing), mean(after->timing),
                   (at - before.at) / (after->at - before.at));
}

double pooled_sigma_percent(std::span<const Sample> samples) {
  double squares = 0;
  for (const Sample& sample : samples) squares += std::pow(sigma_percent(sample.timing), 2);
  return std::sqrt(squares / static_cast<double>(samples.size()));
}

Verdict QualityBound::verdict() const {
  if (lower > kGateMarginDb) return Verdict::better;
  if (lower >= -kGateMarginDb) return Verdict::passed;
  return upper < -kGateMarginDb ? Verdict::failed : Verdict::undecided;
}

QualityBound quality_bound(std::span<const double> differences) {
  // The 95th percentile of Student's t, for 2 to 9 degrees of freedom.
  constexpr std::array<double, kMostRepeats - kFewestRepeats + 1> kStudent{
      2.919986, 2.353363, 2.131847, 2.015048, 1.943180, 1.894579, 1.859548, 1.833113};
  const double reach = kStudent.at(differences.size() - kFewestRepeats) * sigma(differences) /
                       std::sqrt(static_cast<double>(differences.size()));
  const double centre = mean(differences);
  return {centre, centre - reach, centre + reach};
}

}  // namespace splat::bench

// A check of the comparison itself, on the machine at hand.
#pragma once

#include <functional>
#include <vector>

#include "bench/statistics.h"

namespace splat::bench {

inline constexpr size_t kNullComparisons = 20;
inline constexpr size_t kAddedComparisons = 10;
inline constexpr double kAddedPercent = 3;

struct Calibration {
  std::vector<Difference> with_itself;
  std::vector<Difference> with_added_work;

  [[nodiscard]] size_t false_alarms() const;
  [[nodiscard]] size_t found() const;
  // At most one false alarm, and at most one miss.
  [[nodiscard]] bool pass() const;
};

// `compare` sets a configuration against itself with the given percentage of work added.
Calibration calibrate(const std::function<Difference(double)>& compare);

}  // namespace splat::bench

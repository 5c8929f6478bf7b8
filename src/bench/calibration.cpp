#include "bench/calibration.h"

#include <algorithm>

namespace splat::bench {

size_t Calibration::false_alarms() const {
  return std::ranges::count_if(with_itself, &Difference::significant);
}

size_t Calibration::found() const {
  return std::ranges::count_if(with_added_work, &Difference::slower);
}

bool Calibration::pass() const {
  return false_alarms() <= 1 && found() + 1 >= with_added_work.size();
}

Calibration calibrate(const std::function<Difference(double)>& compare) {
  Calibration result;
  while (result.with_itself.size() < kNullComparisons) result.with_itself.push_back(compare(0));
  while (result.with_added_work.size() < kAddedComparisons) {
    result.with_added_work.push_back(compare(kAddedPercent));
  }
  return result;
}

}  // namespace splat::bench

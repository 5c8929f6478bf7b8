// For the host only.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "base/ranges.h"
#include "math/vec.h"

namespace splat {

// The value that this share of the items' values lie below. 0 if there are none.
template <class Items, class Measure = std::identity>
double quantile_of(const Items& items, double share, const Measure& measure = {}) {
  auto values =
      mapped(items, [&](const auto& item) -> double { return std::invoke(measure, item); });
  if (values.empty()) return 0;
  const auto place =
      values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

template <class Items, class Measure = std::identity>
double median_of(const Items& items, const Measure& measure = {}) {
  return quantile_of(items, 0.5, measure);
}

// Along each axis.
inline Vec3d median_point(std::span<const Vec3d> points) {
  return {median_of(points, &Vec3d::x), median_of(points, &Vec3d::y), median_of(points, &Vec3d::z)};
}

}  // namespace splat

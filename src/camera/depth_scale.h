// Turns depth into brightness.
#pragma once

#include <algorithm>
#include <vector>

#include "camera/image.h"

namespace splat {

// Adds some of a map's depths, from pixels that are not nearly empty.
inline void sample_depths(const DepthMap& map, std::vector<float>& depths) {
  constexpr size_t kStride = 13;
  for (size_t i = 0; i < map.depth.pixels.size(); i += kStride) {
    if (map.alpha.pixels[i] > 0.1F) depths.push_back(map.depth.pixels[i]);
  }
}

struct DepthScale {
  float far = 1;
  float near = 1;

  // From 0 at `far` to 1 at `near`, evenly in inverse depth. Not clamped.
  [[nodiscard]] float nearness(float depth) const {
    return (1 / depth - 1 / far) / greater(1 / near - 1 / far, 1e-6F / far);
  }
};

// Spans all but the outliers.
inline DepthScale depth_scale(std::vector<float> depths) {
  if (depths.empty()) return {};
  const auto quantile = [&](int percent) {
    const auto place = depths.begin() + std::ssize(depths) * percent / 100;
    std::ranges::nth_element(depths, place);
    return *place;
  };
  return {quantile(99), quantile(1)};
}

}  // namespace splat

// Made-up descriptors, which keep the promises of sfm/types.h.
#pragma once

#include <algorithm>
#include <cmath>

#include "math/random.h"
#include "sfm/types.h"

namespace splat::test {

// How a landmark looks in a view. Views differ by `noise`: at 0.1 they match with ease, and at 0.7
// they often fail. Different landmarks are about as far apart as unrelated real features.
inline sfm::Descriptor descriptor_of(uint64_t landmark, uint64_t view, float noise) {
  std::array<float, sizeof(sfm::Descriptor)> values;
  float squares = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const Random own = Random{1}.at(landmark).at(i);
    const float value = own.uniform() * own.uniform() + noise * (own.at(view).uniform() - 0.5F);
    values[i] = std::max(value, 0.0F);
    squares += values[i] * values[i];
  }
  const float scale = sfm::kDescriptorNorm / std::sqrt(squares);
  sfm::Descriptor descriptor;
  std::ranges::transform(values, descriptor.begin(), [&](float value) {
    return static_cast<uint8_t>(std::lround(value * scale));
  });
  return descriptor;
}

}  // namespace splat::test

// Compares descriptors. Every device gives the same result.
#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "sfm/types.h"

namespace splat::sfm {

// The first `prefix` descriptors, or all if there are fewer.
inline std::span<const Descriptor> coarsest(const Features& picture, size_t prefix) {
  return {picture.descriptors.data(), std::min(prefix, picture.descriptors.size())};
}

class Matcher {
 public:
  virtual ~Matcher() = default;

  // The mutual nearest neighbours that pass the ratio test.
  virtual std::vector<PairMatches> match(std::span<const Pair> pairs, const Tick& tick) = 0;
  // How many there are among the first `prefix` features of each picture.
  virtual std::vector<uint16_t> count(std::span<const Pair> pairs, size_t prefix,
                                      const Tick& tick) = 0;
};

// On the CUDA card with that index, or else on the CPU. `features` must outlive it.
std::unique_ptr<Matcher> make_matcher(std::span<const Features> features, std::optional<int> card,
                                      MemoryLimits memory = {});

}  // namespace splat::sfm

// The pairs that are worth a second look, out of all that there are.
#pragma once

#include <span>

#include "sfm/types.h"

namespace splat::sfm {

std::vector<Pair> all_pairs(size_t pictures);

struct Candidates {
  std::vector<Pair> pairs;  // Sorted.
  std::vector<uint16_t> likeness;
};

// All pairs of a small set. In a large one, each picture brings a bounded number: its neighbours by
// GPS if those look like it, and otherwise the most alike of all.
Candidates find_candidates(std::span<const Features> features,
                           std::span<const Whereabouts> whereabouts, const Tick& tick);

}  // namespace splat::sfm

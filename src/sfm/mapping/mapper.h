// From matches to a model: the stages of solve() after matching.
#pragma once

#include <span>

#include "sfm/solve.h"

namespace splat::sfm {

// Needs only the features' keypoints.
Reconstruction map_pictures(const Shoot& shoot, std::span<const Features> features,
                            std::vector<PairMatches> matches, uint64_t seed,
                            const Watchers& watchers);

}  // namespace splat::sfm

// Which pictures are worth matching.
#pragma once

#include "sfm/matching/matcher.h"

namespace splat::sfm {

// Neighbours in time, in looks and by GPS: sorted, and a bounded number for each picture.
std::vector<Pair> choose_pairs(std::span<const Features> features,
                               std::span<const Whereabouts> whereabouts, Matcher& matcher,
                               const Tick& tick);

}  // namespace splat::sfm

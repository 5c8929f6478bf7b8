// Whether the photos' names are in the order in which they were taken.
#pragma once

#include "sfm/mapping/links.h"

namespace splat::sfm {

// Gives each picture its sequence. Photos whose neighbours by name are no better linked to them
// than others each become a sequence of one, or a look-alike that chance put next would be trusted.
std::vector<uint32_t> true_sequences(std::span<const Whereabouts> whereabouts,
                                     std::span<const Link> links);

}  // namespace splat::sfm

// The matcher on NVIDIA's tensor cores. No CUDA type appears here.
#pragma once

#include "sfm/matching/matcher.h"

namespace splat::sfm {

// It takes at most `max_bytes` of the card's memory, or with 0 what is free. Pictures that do not
// fit are sent again when they are needed.
std::unique_ptr<Matcher> make_cuda_matcher(std::span<const Features> features, int card,
                                           size_t max_bytes);

}  // namespace splat::sfm

// What the driver says about each visible card. No CUDA type appears here.
#pragma once

#include "gpu/device.h"

namespace splat::cuda {

int card_count();
// With no driver or no card, it has no index and says why.
Device describe(int card);
std::optional<int> other_processes(int card);
// Of the code that runs, such as 90 for sm_90. It may have been built for an older card.
int kernel_architecture();

}  // namespace splat::cuda

// The CUDA engine as the rest of the program sees it: no CUDA type appears here.
#pragma once

#include "raster/devices.h"

namespace splat::cuda {

int card_count();
// With no driver or no card, it has no index and says why.
Device describe(int card);
std::optional<int> other_processes(int card);
// Of the code that runs, such as 90 for sm_90. It may have been built for an older card.
int kernel_architecture();
// For a usable card. The request's backend is valid but not resolved: some of `auto` depends on
// the card.
std::unique_ptr<Engine> make_engine(const EngineRequest& request);

}  // namespace splat::cuda

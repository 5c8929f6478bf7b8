// The CUDA engine as the rest of the program sees it: no CUDA type appears here.
#pragma once

#include "engine/devices.h"

namespace splat::cuda {

Device describe();
std::optional<int> other_processes();
// Of the code that runs, such as 90 for sm_90. It may have been built for an older card.
int kernel_architecture();
// The request's backend is valid but not resolved: some of `auto` depends on the card.
std::unique_ptr<Engine> make_engine(const EngineRequest& request);

}  // namespace splat::cuda

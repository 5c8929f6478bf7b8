// The CUDA executor as the rest of the program sees it: no CUDA type appears here.
#pragma once

#include "raster/devices.h"

namespace splat::cuda {

// For a usable card. The request's backend is valid but not resolved: some of `auto` depends on
// the card.
std::unique_ptr<Executor> make_executor(const EngineRequest& request);

}  // namespace splat::cuda

// The executor that the others are judged by: double precision, and written to be read, not to be
// fast.
#pragma once

#include "raster/devices.h"

namespace splat::reference {

std::unique_ptr<Executor> make_executor(const EngineRequest& request);

}  // namespace splat::reference

// The engine that the others are judged by: double precision, and written to be read, not to be
// fast.
#pragma once

#include "raster/devices.h"

namespace splat::reference {

std::unique_ptr<Engine> make_engine(const EngineRequest& request);

}  // namespace splat::reference

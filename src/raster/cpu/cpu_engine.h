// The threaded engine, in single precision. Its results do not depend on the number of threads.
#pragma once

#include "raster/devices.h"

namespace splat::cpu {

std::unique_ptr<Engine> make_engine(const EngineRequest& request);

}  // namespace splat::cpu

// From settings to an engine.
#pragma once

#include "config/settings.h"
#include "raster/devices.h"

namespace splat {

Objective objective_of(const Settings& settings);
// With the device on `auto` this starts the GPU drivers. Throws UsageError for options that the
// engine does not offer.
EngineRequest engine_request(const Settings& settings);

// An engine at full precision that holds the splats.
std::unique_ptr<Engine> viewing_engine(const Splats& splats, const Settings& settings);

}  // namespace splat

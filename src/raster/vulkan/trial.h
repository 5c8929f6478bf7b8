// One small render and its gradients, on a device and on the reference engine.
#pragma once

#include "raster/devices.h"

namespace splat::vulkan {

struct Trial {
  bool passed;
  std::string finding;  // What was wrong, or else how close it came.
};

// Throws what the engine does.
Trial run_trial(const Device& device);

}  // namespace splat::vulkan

// The Vulkan executor as the rest of the program sees it: no Vulkan type appears here.
#pragma once

#include "raster/devices.h"

namespace splat::vulkan {

// Usable or not, and the best first. With none, one entry with no index says why.
std::vector<Device> devices();
// Whether a usable device gives the reference's results. The first use of a device and driver finds
// that out, and devices() lists it as unavailable from then on if it does not.
bool passes_check(const Device& device);
// Why it did not, if it has been checked.
std::string known_fault(const Device& device);
// For a usable device. The request's backend is valid but not resolved: some of `auto` depends on
// the device.
std::unique_ptr<Executor> make_executor(const EngineRequest& request, const Device& device);

}  // namespace splat::vulkan

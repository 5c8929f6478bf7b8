// Stands in for the Vulkan engine in a build without it.
#include "raster/vulkan/executor.h"
#include "splat/error.h"

#ifndef SPLAT_HAS_VULKAN

namespace splat::vulkan {

std::vector<Device> devices() {
  return {{.kind = EngineKind::vulkan,
           .unavailable = "this build has no Vulkan engine; run ./dev build -DSPLAT_VULKAN=ON"}};
}

bool passes_check(const Device& /*device*/) { return false; }

std::unique_ptr<Executor> make_executor(const EngineRequest& /*request*/,
                                        const Device& /*device*/) {
  throw Error(devices().front().unavailable);
}

}  // namespace splat::vulkan

#endif

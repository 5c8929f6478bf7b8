#pragma once

#include <cstddef>

namespace splat::platform {

// What this process could still take without swapping, and within a container's limit.
size_t free_memory_bytes();

}  // namespace splat::platform

// Opening the Vulkan loader.
#pragma once

#include <string>

#include "gpu/vulkan/api.h"

namespace splat::vulkan {

inline constexpr uint32_t kApiVersion = VK_API_VERSION_1_2;

struct Instance {
  VkInstance handle = nullptr;
  std::string unavailable;  // Why there is none, with the remedy.
};

// The process's own, which lasts as long as it does. With SPLAT_VULKAN_VALIDATE=1 in the
// environment it has the validation layer, whose every warning becomes an Error.
const Instance& instance();

}  // namespace splat::vulkan

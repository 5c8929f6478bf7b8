#define VOLK_IMPLEMENTATION
#include "gpu/vulkan/api.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "splat/error.h"

namespace splat::vulkan {
namespace {

thread_local std::string first_fault;

std::string cause_of(VkResult result) {
  switch (result) {
    case VK_ERROR_DEVICE_LOST:
      return "the device was lost. Its driver has reset it, perhaps because it was unplugged, ran "
             "out of memory or took too long. A run's last checkpoint is intact, and can be "
             "resumed on any device";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return "it is out of memory; lower --max-memory or --max-splats, or use --downscale";
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return "the host is out of memory";
    case VK_ERROR_INITIALIZATION_FAILED:
      return "its driver could not start";
    default:
      return fmt::format("Vulkan error {}", static_cast<int>(result));
  }
}

}  // namespace

void check(VkResult result, std::string_view action) {
  if (!first_fault.empty()) {
    throw Error("the Vulkan validation layer reports: " + std::exchange(first_fault, {}));
  }
  if (result >= 0) return;
  const std::string message = fmt::format("the GPU failed while {}: {}", action, cause_of(result));
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_INITIALIZATION_FAILED || result == VK_ERROR_TOO_MANY_OBJECTS) {
    throw Busy(message);
  }
  throw Error(message);
}

void report_fault(std::string_view message) {
  if (first_fault.empty()) first_fault = message;
}

bool lists(const std::vector<VkExtensionProperties>& extensions, std::string_view name) {
  return std::ranges::any_of(extensions, [&](const VkExtensionProperties& extension) {
    return extension.extensionName == name;
  });
}

}  // namespace splat::vulkan

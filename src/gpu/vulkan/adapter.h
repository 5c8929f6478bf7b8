// What each Vulkan device offers, and whether that is enough.
#pragma once

#include <span>

#include "gpu/device.h"
#include "gpu/vulkan/api.h"

namespace splat::vulkan {

struct Adapter {
  VkPhysicalDevice handle = nullptr;
  Device device;
  std::string ids;  // Of the chip and of the driver's build.
  int rank = 0;     // Lower is likely faster.
  uint32_t queue_family = 0;
  VkPhysicalDeviceMemoryProperties memory{};
  uint32_t heap = 0;  // The largest on the device.
  size_t largest_buffer = 0;
  double tick_seconds = 0;  // Of timestamps; 0 if there are none.
  uint32_t tick_bits = 0;
  bool float_atomics = false;
  bool half_arithmetic = false;
  bool reports_budget = false;
  bool portability_subset = false;

  // Of the heap, leaving out what other programs use if the driver says.
  [[nodiscard]] size_t free_bytes() const;
};

// In the loader's order, usable or not.
std::span<const Adapter> adapters();

}  // namespace splat::vulkan

#include "gpu/vulkan/adapter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "gpu/vulkan/bindings.h"
#include "gpu/vulkan/instance.h"

namespace splat::vulkan {
namespace {

constexpr uint32_t kSharedBytes = 32768;
constexpr uint32_t kSmallestSubgroup = 4;
constexpr VkSubgroupFeatureFlags kSubgroupOperations =
    VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
    VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;

// What the device lacks, or nothing.
std::string_view shortfall(const VkPhysicalDeviceLimits& limits,
                           const VkPhysicalDeviceVulkan11Properties& more) {
  if (limits.maxComputeSharedMemorySize < kSharedBytes) return "32 KB of shared memory";
  if (std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]) < kThreads)
    return "workgroups of 256 threads";
  if (limits.maxPerStageDescriptorStorageBuffers < kSlotCount - 1) return "18 storage buffers";
  if (more.subgroupSize < kSmallestSubgroup ||
      (more.subgroupSupportedOperations & kSubgroupOperations) != kSubgroupOperations) {
    return "subgroup votes, ballots, shuffles and arithmetic";
  }
  return {};
}

int rank_of(VkPhysicalDeviceType type) {
  constexpr std::array kBestFirst{
      VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
      VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER};
  return static_cast<int>(std::ranges::find(kBestFirst, type) - kBestFirst.begin());
}

// A queue without graphics, if there is one, lets the desktop draw meanwhile.
bool find_queue(Adapter& adapter) {
  const auto families =
      list_of<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, adapter.handle);
  bool found = false;
  for (uint32_t i = 0; i < families.size(); ++i) {
    if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) continue;
    const bool draws = (families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0;
    if (found && draws) continue;
    found = true;
    adapter.queue_family = i;
    adapter.tick_bits = families[i].timestampValidBits;
    if (!draws) break;
  }
  return found;
}

void find_heap(Adapter& adapter) {
  vkGetPhysicalDeviceMemoryProperties(adapter.handle, &adapter.memory);
  for (uint32_t i = 0; i < adapter.memory.memoryHeapCount; ++i) {
    const VkMemoryHeap& heap = adapter.memory.memoryHeaps[i];
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0 &&
        heap.size > adapter.device.memory_bytes) {
      adapter.heap = i;
      adapter.device.memory_bytes = heap.size;
    }
  }
}

void find_features(Adapter& adapter) {
  const auto extensions =
      list_of<VkExtensionProperties>(vkEnumerateDeviceExtensionProperties, adapter.handle, nullptr);
  adapter.reports_budget = lists(extensions, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  adapter.portability_subset = lists(extensions, "VK_KHR_portability_subset");
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceVulkan12Features core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  if (lists(extensions, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME)) core.pNext = &atomics;
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &core};
  vkGetPhysicalDeviceFeatures2(adapter.handle, &features);
  adapter.float_atomics = atomics.shaderBufferFloat32AtomicAdd != 0;
  adapter.half_arithmetic = core.shaderFloat16 != 0;
}

Adapter examine(VkPhysicalDevice handle, int index) {
  VkPhysicalDeviceProperties basic{};
  vkGetPhysicalDeviceProperties(handle, &basic);
  Adapter adapter{.handle = handle,
                  .device = {.kind = EngineKind::vulkan,
                             .name = basic.deviceName,
                             .index = index,
                             .emulated = basic.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU},
                  .ids = fmt::format("{:x} {:x} {:x} {:02x}", basic.vendorID, basic.deviceID,
                                     basic.driverVersion, fmt::join(basic.pipelineCacheUUID, "")),
                  .rank = rank_of(basic.deviceType)};
  const auto lacks = [&](std::string_view what) {
    adapter.device.unavailable =
        fmt::format("{} lacks {}; a newer driver may have it", basic.deviceName, what);
    return adapter;
  };
  if (basic.apiVersion < kApiVersion) return lacks("Vulkan 1.2");

  VkPhysicalDeviceVulkan12Properties driver{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
      .driverID = VK_DRIVER_ID_MAX_ENUM};
  VkPhysicalDeviceVulkan11Properties more{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                          &driver};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &more};
  vkGetPhysicalDeviceProperties2(handle, &all);
  adapter.device.driver = fmt::format("{} {}, subgroups of {}", driver.driverName,
                                      driver.driverInfo, more.subgroupSize);
  if (const auto what = shortfall(basic.limits, more); !what.empty()) return lacks(what);
  if (!find_queue(adapter)) return lacks("a compute queue");
  adapter.largest_buffer =
      std::min<size_t>(basic.limits.maxStorageBufferRange, more.maxMemoryAllocationSize);
  if (adapter.tick_bits > 0) adapter.tick_seconds = 1e-9 * basic.limits.timestampPeriod;
  find_heap(adapter);
  find_features(adapter);
  return adapter;
}

}  // namespace

size_t Adapter::free_bytes() const {
  if (!reports_budget) return device.memory_bytes;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 properties{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget};
  vkGetPhysicalDeviceMemoryProperties2(handle, &properties);
  return budget.heapBudget[heap] - std::min(budget.heapUsage[heap], budget.heapBudget[heap]);
}

std::span<const Adapter> adapters() {
  static const std::vector<Adapter> all = [] {
    std::vector<Adapter> found;
    if (instance().handle == nullptr) return found;
    for (VkPhysicalDevice handle :
         list_of<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance().handle)) {
      found.push_back(examine(handle, static_cast<int>(found.size())));
    }
    return found;
  }();
  return all;
}

}  // namespace splat::vulkan

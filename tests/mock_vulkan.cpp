// A libvulkan.so.1 that passes every call on to the real loader, but for the changes that the words
// in $MOCK_VULKAN ask for. Once the file $MOCK_VULKAN_LOST_WITH exists, the device is lost.
#include <dlfcn.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include <cstdlib>
#include <string_view>

namespace {

bool asked(std::string_view word) {
  const char* words = std::getenv("MOCK_VULKAN");
  return words != nullptr && std::string_view(words).find(word) != std::string_view::npos;
}

// The loader's function, for each of ours.
template <auto kOurs>
decltype(kOurs) real = nullptr;

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  real<&get_properties>(device, properties);
  if (asked("hardware")) properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  if (asked("old")) properties->apiVersion = VK_API_VERSION_1_1;
  if (asked("little_shared")) properties->limits.maxComputeSharedMemorySize = 16384;
  if (asked("small_buffers")) properties->limits.maxStorageBufferRange = 1U << 20U;
}

void get_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* features) {
  real<&get_features>(device, features);
  if (!asked("plain")) return;
  for (auto* next = static_cast<VkBaseOutStructure*>(features->pNext); next != nullptr;
       next = next->pNext) {
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) {
      reinterpret_cast<VkPhysicalDeviceVulkan12Features*>(next)->shaderFloat16 = VK_FALSE;
    } else if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT) {
      reinterpret_cast<VkPhysicalDeviceShaderAtomicFloatFeaturesEXT*>(next)
          ->shaderBufferFloat32AtomicAdd = VK_FALSE;
    }
  }
}

VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                         uint64_t timeout) {
  const VkResult result = real<&wait_for_fences>(device, count, fences, all, timeout);
  const char* file = std::getenv("MOCK_VULKAN_LOST_WITH");
  return file != nullptr && access(file, F_OK) == 0 ? VK_ERROR_DEVICE_LOST : result;
}

// A mistake for the validation layer to find.
void barrier(VkCommandBuffer /*commands*/, VkPipelineStageFlags /*from*/,
             VkPipelineStageFlags /*to*/, VkDependencyFlags /*flags*/, uint32_t /*count*/,
             const VkMemoryBarrier* /*barriers*/, uint32_t /*buffer_count*/,
             const VkBufferMemoryBarrier* /*buffers*/, uint32_t /*image_count*/,
             const VkImageMemoryBarrier* /*images*/) {}

template <auto kOurs>
PFN_vkVoidFunction instead_of(PFN_vkVoidFunction theirs) {
  real<kOurs> = reinterpret_cast<decltype(kOurs)>(theirs);
  return reinterpret_cast<PFN_vkVoidFunction>(kOurs);
}

}  // namespace

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* pName) {
  static const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(std::getenv("MOCK_VULKAN_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr"));
  const PFN_vkVoidFunction theirs = find(instance, pName);
  const std::string_view name = pName;
  if (name == "vkGetPhysicalDeviceProperties") return instead_of<&get_properties>(theirs);
  if (name == "vkGetPhysicalDeviceFeatures2") return instead_of<&get_features>(theirs);
  if (name == "vkWaitForFences") return instead_of<&wait_for_fences>(theirs);
  if (name == "vkCmdPipelineBarrier" && asked("no_barriers")) return instead_of<&barrier>(theirs);
  return theirs;
}

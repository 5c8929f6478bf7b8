#include "gpu/vulkan/instance.h"

#include <fmt/format.h>

#include <cstdlib>

namespace splat::vulkan {
namespace {

constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";
constexpr std::string_view kRemedy =
    "; install the graphics card's Vulkan driver, or MoltenVK on a Mac";

VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                          VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                          const VkDebugUtilsMessengerCallbackDataEXT* data,
                                          void* /*user*/) {
  // Also printed, as a fault in a destructor has no later call to fail.
  fmt::print(stderr, "Vulkan validation: {}\n", data->pMessage);
  report_fault(data->pMessage);
  return VK_FALSE;
}

void listen(VkInstance handle) {
  const VkDebugUtilsMessengerCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = on_message};
  VkDebugUtilsMessengerEXT messenger = nullptr;
  check(vkCreateDebugUtilsMessengerEXT(handle, &info, nullptr, &messenger), "starting validation");
}

Instance open_instance() {
  if (volkInitialize() != VK_SUCCESS) {
    return {.unavailable = fmt::format("the Vulkan loader was not found{}", kRemedy)};
  }
  const char* asked = std::getenv("SPLAT_VULKAN_VALIDATE");
  const bool validates = asked != nullptr && asked == std::string_view("1");

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "splat",
                                      .apiVersion = kApiVersion};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  std::vector<const char*> extensions;
  // Without this, the loader hides MoltenVK.
  if (lists(list_of<VkExtensionProperties>(vkEnumerateInstanceExtensionProperties, nullptr),
            VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
  }
  const auto hazards = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT features{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                         .enabledValidationFeatureCount = 1,
                                         .pEnabledValidationFeatures = &hazards};
  if (validates) {
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
    info.pNext = &features;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &kValidationLayer;
  }
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();

  VkInstance handle = nullptr;
  const VkResult result = vkCreateInstance(&info, nullptr, &handle);
  if (result == VK_ERROR_LAYER_NOT_PRESENT) {
    return {.unavailable =
                "SPLAT_VULKAN_VALIDATE is set, but the validation layer is not installed"};
  }
  if (result != VK_SUCCESS) {
    return {.unavailable = fmt::format("no Vulkan driver could start (error {}){}",
                                       static_cast<int>(result), kRemedy)};
  }
  volkLoadInstance(handle);
  if (validates) listen(handle);
  return {handle};
}

}  // namespace

const Instance& instance() {
  static const Instance opened = open_instance();
  return opened;
}

}  // namespace splat::vulkan

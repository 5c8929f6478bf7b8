#include "gpu/vulkan/gpu.h"

#include <stdexcept>

#include "gpu/vulkan/spirv.h"

namespace splat::vulkan {
namespace {

VkDevice open_device(const Adapter& adapter) {
  std::vector<const char*> extensions;
  if (adapter.portability_subset) extensions.push_back("VK_KHR_portability_subset");
  if (adapter.reports_budget) extensions.push_back(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  if (adapter.float_atomics) extensions.push_back(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
      .shaderBufferFloat32AtomicAdd = VK_TRUE};
  const VkPhysicalDeviceVulkan12Features features{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = adapter.float_atomics ? &atomics : nullptr,
      .shaderFloat16 = adapter.half_arithmetic ? VK_TRUE : VK_FALSE};
  const float priority = 0.5F;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = nullptr;
  check(vkCreateDevice(adapter.handle, &info, nullptr, &device), "starting");
  return device;
}

}  // namespace

Gpu& Gpu::of(const Adapter& adapter) {
  // Never freed: a driver may already be gone when static objects are destroyed.
  static auto& opened = *new std::map<VkPhysicalDevice, Gpu*>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Gpu*& gpu = opened[adapter.handle];
  if (gpu == nullptr) gpu = new Gpu(adapter);
  return *gpu;
}

Gpu::Gpu(const Adapter& adapter) : adapter_(adapter), device_(open_device(adapter)) {
  vkGetDeviceQueue(device_, adapter.queue_family, 0, &queue_);
  std::array<VkDescriptorSetLayoutBinding, kSlotCount> bindings{};
  for (uint32_t slot = 0; slot < kSlotCount; ++slot) {
    bindings[slot] = {slot, type_of_slot(slot), 1, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  set_layout_ = create(device_, vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                       {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                        .bindingCount = kSlotCount,
                        .pBindings = bindings.data()});
  VkDescriptorSetLayout set = set_layout();
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Arguments)};
  layout_ = create(device_, vkCreatePipelineLayout, vkDestroyPipelineLayout,
                   {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                    .setLayoutCount = 1,
                    .pSetLayouts = &set,
                    .pushConstantRangeCount = 1,
                    .pPushConstantRanges = &pushed});
}

VkPipeline Gpu::pipeline(const Kernel& kernel) {
  std::unique_lock lock(pipelines_mutex_);
  Compiled& compiled = pipelines_[kernel];
  lock.unlock();
  const std::scoped_lock compiling(compiled.mutex);
  if (compiled.pipeline == nullptr) compiled.pipeline = compile(kernel);
  return compiled.pipeline;
}

VkPipeline Gpu::compile(const Kernel& kernel) const {
  const auto code = embedded_shaders().find(kernel.shader);
  if (code == embedded_shaders().end()) throw std::logic_error("no shader is " + kernel.shader);
  const std::string action = "compiling the shader " + kernel.shader;
  const auto module = create(device_, vkCreateShaderModule, vkDestroyShaderModule,
                             {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                              .codeSize = code->second.size_bytes(),
                              .pCode = code->second.data()},
                             action);
  std::array<VkSpecializationMapEntry, kConstantCount> entries{};
  for (uint32_t id = 0; id < kConstantCount; ++id) entries[id] = {id, 4 * id, 4};
  const VkSpecializationInfo constants{kConstantCount, entries.data(), sizeof(kernel.constants),
                                       kernel.constants.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = layout()};
  VkPipeline pipeline = nullptr;
  check(vkCreateComputePipelines(device_, nullptr, 1, &info, nullptr, &pipeline), action);
  return pipeline;
}

VkResult Gpu::submit(std::span<const VkCommandBuffer> commands, VkFence fence) {
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = static_cast<uint32_t>(commands.size()),
                          .pCommandBuffers = commands.data()};
  const std::scoped_lock lock(queue_mutex_);
  return vkQueueSubmit(queue_, 1, &info, fence);
}

}  // namespace splat::vulkan

// An opened device: its queue, and the kernels that have been compiled for it.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "gpu/vulkan/adapter.h"
#include "gpu/vulkan/bindings.h"
#include "math/vec.h"

namespace splat::vulkan {

struct Kernel {
  std::string shader;
  std::array<uint32_t, kConstantCount> constants{};  // By their ids.

  bool operator<(const Kernel& other) const {
    return std::tie(shader, constants) < std::tie(other.shader, other.constants);
  }
};

inline Kernel pass_of(std::string shader, uint32_t pass) {
  Kernel kernel{std::move(shader)};
  kernel.constants[kPassId] = pass;
  return kernel;
}

// Engines on any thread share it, so that a kernel is compiled once.
class Gpu {
 public:
  // It stays open for as long as the process lasts.
  static Gpu& of(const Adapter& adapter);

  [[nodiscard]] const Adapter& adapter() const { return adapter_; }
  [[nodiscard]] VkDevice device() const { return device_; }
  [[nodiscard]] VkDescriptorSetLayout set_layout() const { return set_layout_.get(); }
  [[nodiscard]] VkPipelineLayout layout() const { return layout_.get(); }

  // Compiles it, or waits for the thread that is doing so.
  VkPipeline pipeline(const Kernel& kernel);
  // The fence may be null. It is signalled when these and all earlier commands are done.
  VkResult submit(std::span<const VkCommandBuffer> commands, VkFence fence);

 private:
  struct Compiled {
    std::mutex mutex;
    VkPipeline pipeline = nullptr;
  };

  explicit Gpu(const Adapter& adapter);
  [[nodiscard]] VkPipeline compile(const Kernel& kernel) const;

  Adapter adapter_;
  VkDevice device_;
  VkQueue queue_ = nullptr;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> layout_;
  std::mutex queue_mutex_, pipelines_mutex_;
  std::map<Kernel, Compiled> pipelines_;
};

inline VkDescriptorType type_of_slot(uint32_t slot) {
  return slot == kFrameSlot ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

}  // namespace splat::vulkan

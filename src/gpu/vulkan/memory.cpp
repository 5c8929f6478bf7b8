#include "gpu/vulkan/memory.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"
#include "base/mebibytes.h"

namespace splat::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

// The first type that has what is needed and is also cached, on the host, or in the largest heap.
uint32_t memory_type(const Adapter& adapter, uint32_t allowed, bool on_host) {
  const VkMemoryPropertyFlags needed =
      on_host ? kMappable : VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  for (const bool choosy : {true, false}) {
    for (uint32_t i = 0; i < adapter.memory.memoryTypeCount; ++i) {
      const VkMemoryType& type = adapter.memory.memoryTypes[i];
      const bool ideal = on_host ? (type.propertyFlags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0
                                 : type.heapIndex == adapter.heap;
      if ((allowed >> i & 1U) != 0 && (type.propertyFlags & needed) == needed && (ideal || !choosy))
        return i;
    }
  }
  throw Error(adapter.device.name + " has no memory that suits a buffer");
}

Allocation allocate(const Gpu& gpu, size_t bytes, bool on_host) {
  constexpr std::string_view kAction = "allocating";
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  if (!on_host) {
    usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
             VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
  }
  Allocation made{.bytes = bytes};
  made.handle = create(
      gpu.device(), vkCreateBuffer, vkDestroyBuffer,
      {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes, .usage = usage}, kAction);
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(gpu.device(), made.handle.get(), &needs);
  made.memory =
      create(gpu.device(), vkAllocateMemory, vkFreeMemory,
             {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
              .allocationSize = needs.size,
              .memoryTypeIndex = memory_type(gpu.adapter(), needs.memoryTypeBits, on_host)},
             kAction);
  check(vkBindBufferMemory(gpu.device(), made.handle.get(), made.memory.get(), 0), kAction);
  if (on_host) {
    void* data = nullptr;
    check(vkMapMemory(gpu.device(), made.memory.get(), 0, VK_WHOLE_SIZE, 0, &data), kAction);
    made.mapped = static_cast<std::byte*>(data);
  }
  return made;
}

}  // namespace

Memory::Memory(Gpu& gpu, size_t max_bytes) : gpu_(gpu), limit_(gpu.adapter().free_bytes()) {
  if (max_bytes > 0) limit_ = std::min(limit_, max_bytes);
}

Buffer Memory::on_device(size_t bytes) {
  bytes = std::max(bytes, sizeof(uvec4));
  if (bytes > largest_buffer()) {
    throw work_error(
        "a buffer of {} MiB is needed, and {} allows {} MiB; lower --max-splats or use --downscale",
        mebibytes(bytes), gpu_.adapter().device.name, largest_buffer() >> 20U);
  }
  if (used_ + bytes > limit_) {
    throw Busy(fmt::format(
        "the GPU is out of memory: {} MiB more is needed, with {} MiB of {} MiB in use; lower "
        "--max-splats, use --downscale, or make more GPU memory available",
        mebibytes(bytes), mebibytes(used_), mebibytes(limit_)));
  }
  const auto release = [this](const Allocation* old) {
    used_ -= old->bytes;
    delete old;
  };
  Buffer buffer(new Allocation(allocate(gpu_, bytes, false)), release);
  used_ += bytes;
  peak_ = std::max(peak_, used_);
  return buffer;
}

Buffer Memory::on_host(size_t bytes) const {
  return std::make_shared<Allocation>(allocate(gpu_, bytes, true));
}

}  // namespace splat::vulkan

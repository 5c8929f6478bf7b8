// Buffers, counted against a limit. Each has an allocation of its own, as there are few.
#pragma once

#include "gpu/vulkan/gpu.h"

namespace splat::vulkan {

struct Allocation {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> handle;
  size_t bytes = 0;
  std::byte* mapped = nullptr;  // If it is on the host.
};

// Commands keep their buffers until they are done.
using Buffer = std::shared_ptr<const Allocation>;

inline size_t bytes_of(const Buffer& buffer) { return buffer ? buffer->bytes : 0; }

// It must outlive its buffers.
class Memory {
 public:
  // 0 for what the device has free.
  Memory(Gpu& gpu, size_t max_bytes);

  Buffer on_device(size_t bytes);
  // Not counted.
  [[nodiscard]] Buffer on_host(size_t bytes) const;

  [[nodiscard]] size_t limit() const { return limit_; }
  [[nodiscard]] size_t largest_buffer() const { return gpu_.adapter().largest_buffer; }
  [[nodiscard]] size_t peak() const { return peak_; }

 private:
  Gpu& gpu_;
  size_t limit_;
  size_t used_ = 0;
  size_t peak_ = 0;
};

}  // namespace splat::vulkan

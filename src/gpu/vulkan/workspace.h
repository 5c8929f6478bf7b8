// The buffers in the shaders' slots, and the recordings that refer to them.
#pragma once

#include <initializer_list>

#include "gpu/vulkan/queue.h"

namespace splat::vulkan {

class Workspace {
 public:
  Workspace(Gpu& gpu, size_t max_bytes, size_t control_bytes);

  Memory memory;
  Queue queue;
  // Emptied whenever a slot gets another buffer. The keys are their user's.
  std::map<size_t, std::shared_ptr<Recording>> recordings;

  [[nodiscard]] Gpu& gpu() const { return gpu_; }
  [[nodiscard]] const Adapter& adapter() const { return gpu_.adapter(); }
  [[nodiscard]] const Bindings& bindings() const { return bindings_; }
  [[nodiscard]] const Buffer& operator[](uint32_t slot) const { return bindings_[slot]; }

  // If the slot's buffer is smaller, it is replaced by one of zeros.
  const Buffer& hold(uint32_t slot, size_t bytes);
  // Likewise, but the new one starts as the old one did.
  void grow(uint32_t slot, size_t bytes);
  // Frees the buffers from that slot up to the other.
  void release(uint32_t first, uint32_t end);

  // Runs a kernel once, with a thread for each of `items`. Operands may be null.
  void launch(const Kernel& kernel, Arguments arguments, size_t items,
              std::initializer_list<Buffer> operands = {});

 private:
  Gpu& gpu_;
  Bindings bindings_;
};

}  // namespace splat::vulkan

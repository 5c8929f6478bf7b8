#include "gpu/vulkan/workspace.h"

#include <utility>

namespace splat::vulkan {

Workspace::Workspace(Gpu& gpu, size_t max_bytes, size_t control_bytes)
    : memory(gpu, max_bytes), queue(gpu, memory), gpu_(gpu) {
  bindings_[kFrameSlot] = hold(kControlSlot, control_bytes);
}

const Buffer& Workspace::hold(uint32_t slot, size_t bytes) {
  if (bytes_of(bindings_[slot]) < bytes) release(slot, slot + 1);
  grow(slot, bytes);
  return bindings_[slot];
}

void Workspace::grow(uint32_t slot, size_t bytes) {
  Buffer& buffer = bindings_[slot];
  if (buffer && buffer->bytes >= bytes) return;
  recordings.clear();
  const Buffer old = std::exchange(buffer, memory.on_device(bytes));
  queue.now().zero(buffer);
  if (!old) return;
  queue.now().copy(buffer, 0, old, 0, old->bytes);
  queue.finish();
}

void Workspace::release(uint32_t first, uint32_t end) {
  for (uint32_t slot = first; slot < end; ++slot) {
    if (!bindings_[slot]) continue;
    queue.finish();
    recordings.clear();
    bindings_[slot] = nullptr;
  }
}

void Workspace::launch(const Kernel& kernel, Arguments arguments, size_t items,
                       std::initializer_list<Buffer> operands) {
  if (items == 0) return;
  Bindings bindings = bindings_;
  uint32_t place = 0;
  for (const Buffer& operand : operands) {
    if (operand) arguments.present |= 1U << place;
    bindings[kOperandSlot + place++] = operand;
  }
  Recording& commands = queue.now();
  commands.bind(bindings);
  commands.dispatch(kernel, arguments, divide_up<size_t>(items, kThreads));
}

}  // namespace splat::vulkan

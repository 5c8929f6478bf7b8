#pragma once

#include "gpu/cuda/queue.cuh"

namespace splat::cuda {

// What any work on the calling thread's current card needs.
struct Card {
  // 0 for what the card has free.
  explicit Card(size_t max_bytes) : memory(max_bytes) {}

  Memory memory;
  Queue queue;
  Workspace workspace{memory, queue.stream()};
};

}  // namespace splat::cuda

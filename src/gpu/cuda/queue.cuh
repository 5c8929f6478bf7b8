// A stream: launches, waits and the stage clock.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <set>

#include "gpu/cuda/memory.cuh"
#include "gpu/stage.h"
#include "math/vec.h"

namespace splat::cuda {

struct Grid {
  dim3 blocks;
  uint32_t threads;
  // The option `launch`. The kernel must call await_earlier_kernels before it touches memory.
  bool starts_early = false;
};

// A thread for each of `count` items.
inline Grid cover(size_t count, uint32_t threads = 256) {
  return {static_cast<uint32_t>(std::max<size_t>(divide_up<size_t>(count, threads), 1)), threads};
}

// Lives on the device, where tiny kernels between stages read the GPU's own clock. Unlike events,
// that works inside a graph and needs no wait.
struct StageClock {
  uint64_t last;  // Zero before the first reading. All are in nanoseconds.
  uint64_t idle;
  std::array<uint64_t, kStageNames.size()> stages;
};

enum class Pace : uint8_t {
  free_running,
  wait_per_phase,
  wait_per_kernel,
  rehearsal,  // Nothing is launched; stages only get their buffers.
};

class Queue {
 public:
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), Grid grid, const Arguments&... arguments) {
    submit(kernel, grid, arguments...);
    if (pace_ == Pace::wait_per_kernel) wait();
  }
  // After forward, backward and the optimiser.
  void end_phase() {
    if (pace_ == Pace::wait_per_phase) wait();
  }
  void wait();

  template <class T>
  void upload(T* device, const T* host, size_t count) {
    copy(device, host, count * sizeof(T));
  }
  // Waits for the data.
  template <class T>
  void download(T* host, const T* device, size_t count) {
    fetch(host, device, count * sizeof(T));
  }
  // Either may lie on the host.
  void copy(void* target, const void* source, size_t bytes) const;
  void zero(void* device, size_t bytes) const;

  // The address of every kernel so far.
  [[nodiscard]] const std::set<uintptr_t>& launched() const { return launched_; }

  void set_pace(Pace pace) { pace_ = pace; }
  // Null stops the timing.
  void set_clock(StageClock* clock) { clock_ = clock; }
  [[nodiscard]] bool timed() const { return clock_ != nullptr; }
  // Work from here on counts toward `stage`, or toward none.
  void enter(std::optional<Stage> stage);

 private:
  template <class... Parameters, class... Arguments>
  void submit(void (*kernel)(Parameters...), Grid grid, const Arguments&... arguments) {
    if (pace_ == Pace::rehearsal) return;
    launched_.insert(reinterpret_cast<uintptr_t>(kernel));
    cudaLaunchConfig_t config{};
    config.gridDim = grid.blocks;
    config.blockDim = grid.threads;
    config.stream = stream();
    cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    config.attrs = &early;
    config.numAttrs = grid.starts_early ? 1 : 0;
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
  }
  void fetch(void* host, const void* device, size_t bytes);
  void stamp(std::optional<Stage> ended);

  Stream stream_ = make_stream();
  Pace pace_ = Pace::free_running;
  StageClock* clock_ = nullptr;
  std::optional<Stage> stage_;
  std::set<uintptr_t> launched_;
};

// What any work on the calling thread's current card needs.
struct Card {
  // 0 for what the card has free.
  Card(size_t max_bytes, std::string_view advice) : memory(max_bytes, advice) {}

  Memory memory;
  Queue queue;
  Workspace workspace{memory, queue.stream()};
};

}  // namespace splat::cuda

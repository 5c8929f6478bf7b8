// Runs a grid on one CPU thread: blocks in turn, and each GPU thread as a fiber that pauses at warp
// operations and barriers.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

inline constexpr unsigned kLanes = 32;
using Lanes = std::array<uint64_t, kLanes>;

// Reports a misuse of the GPU and aborts.
[[noreturn]] void fail(const char* fault);

void run_grid(dim3 grid, dim3 block, const std::function<void()>& kernel);

// Waits for the whole warp, and gives what each lane passed.
const Lanes& exchange(uint64_t value);
// Waits for the block's running threads, and gives how many passed true.
int barrier(bool flag);

}  // namespace emulator

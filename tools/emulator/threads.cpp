#include "threads.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

namespace emulator {
namespace {

using boost::context::fiber;

constexpr unsigned kMaxThreads = 1024;
constexpr size_t kStackBytes = 65536 + 256;  // Not a power of two, so that stacks share the cache.

enum class Wait : uint8_t { warp, block, done };

struct Thread {
  fiber other;  // The thread while it is paused, and the scheduler while it runs.
  Wait wait = Wait::block;
  unsigned exchanges = 0;
};

std::vector<Thread> threads;
// Two for each warp, since one lane may start an exchange before another has read the last.
std::array<std::array<Lanes, 2>, kMaxThreads / kLanes> mailboxes;
int flags_arriving = 0;
int flags_passed = 0;

void pause(Wait wait) {
  Thread& self = threads[threadIdx.x];
  self.wait = wait;
  self.other = std::exchange(self.other, {}).resume();
}

// Runs a warp until its lanes are at a barrier or done. Gives whether any is at a barrier.
bool run_warp(unsigned first) {
  const unsigned end = std::min(first + kLanes, blockDim.x);
  while (true) {
    unsigned exchanging = 0;
    bool at_barrier = false;
    for (unsigned i = first; i < end; ++i) {
      Thread& thread = threads[i];
      if (thread.wait == Wait::done) continue;
      threadIdx.x = i;
      thread.other = std::exchange(thread.other, {}).resume();
      exchanging += thread.wait == Wait::warp ? 1 : 0;
      at_barrier |= thread.wait == Wait::block;
    }
    if (exchanging == 0) return at_barrier;
    if (exchanging < end - first) fail("only some lanes reached a warp operation");
  }
}

void run_block(const std::function<void()>& kernel) {
  static boost::context::pooled_fixedsize_stack stacks(kStackBytes);
  threads = std::vector<Thread>(blockDim.x);
  for (Thread& thread : threads) {
    thread.other = fiber(std::allocator_arg, stacks, [&](fiber&& scheduler) {
      thread.other = std::move(scheduler);
      kernel();
      thread.wait = Wait::done;
      return std::move(thread.other);
    });
  }
  for (bool waiting = true; waiting;) {
    waiting = false;
    for (unsigned first = 0; first < blockDim.x; first += kLanes) waiting |= run_warp(first);
    flags_passed = std::exchange(flags_arriving, 0);
  }
}

}  // namespace

void fail(const char* fault) {
  std::fprintf(stderr, "CUDA emulator: %s\n", fault);
  std::abort();
}

void run_grid(dim3 grid, dim3 block, const std::function<void()>& kernel) {
  if (grid.x * grid.y * grid.z == 0) fail("a grid is empty");
  if (block.x == 0 || block.x > kMaxThreads || block.y * block.z != 1)
    fail("a block is not one row of 1 to 1,024 threads");
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  gridDim = grid;
  blockDim = block;
  for (unsigned i = 0; i < grid.x * grid.y * grid.z; ++i) {
    blockIdx = dim3(i % grid.x, i / grid.x % grid.y, i / grid.x / grid.y);
    run_block(kernel);
  }
}

const Lanes& exchange(uint64_t value) {
  Lanes& lanes = mailboxes[threadIdx.x / kLanes][threads[threadIdx.x].exchanges++ % 2];
  lanes[threadIdx.x % kLanes] = value;
  pause(Wait::warp);
  return lanes;
}

int barrier(bool flag) {
  flags_arriving += flag ? 1 : 0;
  pause(Wait::block);
  return flags_passed;
}

}  // namespace emulator

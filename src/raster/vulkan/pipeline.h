// The kernels of a step, in order, and the buffers that they need.
#pragma once

#include "raster/selection.h"
#include "raster/vulkan/store.h"

namespace splat::vulkan {

enum class Work : uint8_t {
  render,     // The standard one, whatever the options say.
  gradients,  // They are left in the plain table.
  training,
};

// What decides which kernels a step runs. Everything else is in its Frame.
struct Recipe {
  Work work = Work::render;
  uint32_t ssim_taps = 0;  // 0 if the loss has no such term.
  bool compares = false;   // Whether there are masks or gains.
  bool poses = false;
};

// What buffers are sized for.
struct Extent {
  size_t pairs = 0;
  size_t tiles = 0;
  size_t pixels = 0;
};

// A pair's key and a copy for the sort, or later its place among each patch's contributors.
inline constexpr size_t kScratchBytesPerPair = 16;

void hold_buffers(Workspace& workspace, const Store& store, const Backend& backend,
                  const Recipe& recipe, const Extent& extent);

// In three pieces: forward, backward and the update.
void record_step(Recording& commands, const Store& store, Selection& options, const Recipe& recipe);

// Those that the recording would run. They do not count as having run.
std::vector<Kernel> step_kernels(const Store& store, Selection options, const Recipe& recipe);

}  // namespace splat::vulkan

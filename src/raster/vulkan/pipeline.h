// The kernels of a step, and the buffers that they need.
#pragma once

#include <optional>

#include "raster/selection.h"
#include "raster/step_order.h"
#include "raster/vulkan/store.h"

namespace splat::vulkan {

// What buffers are sized for.
struct Extent {
  size_t pairs = 0;
  size_t tiles = 0;
  size_t pixels = 0;
};

// What binning and blending need of the scratch buffer.
struct ScratchBytes {
  size_t per_pair, fixed;
};
ScratchBytes scratch_bytes(const Backend& backend, const Recipe& recipe, size_t tiles);

void hold_buffers(Workspace& workspace, const Store& store, const Backend& backend,
                  const Recipe& recipe, const Extent& extent);

struct Launch {
  Stage stage;
  Kernel kernel;
  std::optional<uint32_t> grid;  // One of Control's. Without it, one workgroup writes Control.
  Arguments arguments{};
};

std::vector<Launch> list_launches(const Store& store, Selection& options, const Recipe& recipe);

// In three pieces: forward, backward and the update.
void record_step(Recording& commands, std::span<const Launch> launches);

}  // namespace splat::vulkan

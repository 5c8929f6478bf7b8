// What a step's kernels read from device memory, so that one recording serves every step.
#pragma once

#include "engine/cuda/runtime/warp.cuh"
#include "engine/step.h"
#include "math/update.h"
#include "scene/image.h"

namespace splat::cuda {

struct Frame {
  Pinhole<float> camera;
  Vec3f eye;
  uint32_t splats;
  uint32_t tiles_across, tiles;
  const Rgba8* photo;
  Objective objective;
  Step step;
  Adam<float> adam;

  // Images on the device are padded to whole tiles.
  [[nodiscard]] SPLAT_HOST_DEVICE uint32_t pixel(int x, int y) const {
    return y * tiles_across * kTileSize + x;
  }
  [[nodiscard]] SPLAT_HOST_DEVICE bool contains(int x, int y) const {
    return x >= 0 && y >= 0 && x < camera.width && y < camera.height;
  }
  // Kernels work with the loss summed over pixels and channels; this makes it the mean.
  [[nodiscard]] SPLAT_HOST_DEVICE float mean_factor() const {
    return 1 / (3 * static_cast<float>(camera.width) * static_cast<float>(camera.height));
  }
};

// Loss terms are summed as integers, so that the order of blocks does not matter.
inline constexpr double kLossUnit = 0x1p-24;

struct Outcome {
  Word64 l1, l2, dissimilarity;
  uint32_t pairs;
  uint32_t visible;  // Counted only when profiling.
};

struct Control {
  Frame frame;
  Outcome outcome;
  uint32_t steps_done;
};

// Every kernel's first argument.
struct Context {
  Control* control;
  uint32_t pair_capacity;

  [[nodiscard]] __device__ const Frame& frame() const { return control->frame; }
  // From the scan on. The rest of the step then does nothing, and is not counted as done.
  [[nodiscard]] __device__ bool overflowed() const {
    return control->outcome.pairs > pair_capacity;
  }
};

}  // namespace splat::cuda

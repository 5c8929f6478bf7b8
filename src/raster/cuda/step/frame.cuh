// What a step's kernels read from device memory, so that one recording serves every step.
#pragma once

#include <array>
#include <bit>

#include "camera/image.h"
#include "gpu/cuda/warp.cuh"
#include "math/update.h"
#include "raster/step.h"

namespace splat::cuda {

struct Frame {
  Pinhole<float> camera;
  Vec3f eye;
  uint32_t splats;
  uint32_t tiles_across, tiles;
  bool antialiased;
  const Rgba8* photo;
  Objective objective;
  Step step;
  Adam<float> adam;
  FreeSpaceTest free_test;
  FreeSpace free;

  [[nodiscard]] SPLAT_HOST_DEVICE size_t pixels() const {
    return static_cast<size_t>(camera.width) * camera.height;
  }
  // The column and row of a pixel that is numbered without padding.
  [[nodiscard]] SPLAT_HOST_DEVICE Vec2<int> place(uint32_t number) const {
    return {static_cast<int>(number % camera.width), static_cast<int>(number / camera.width)};
  }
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

// A step's totals are summed as integers, so that the order of blocks does not matter.
inline constexpr double kLossUnit = 0x1p-24;

inline double total_of(Word64 units) {
  return static_cast<double>(static_cast<int64_t>(units)) * kLossUnit;
}

// See Segments.
struct SegmentCounts {
  uint32_t full, sparse, taken;
};

struct Totals {
  std::array<Word64, kTotalCount> sums;  // See math/totals.h.
  uint32_t pairs;
  uint32_t visible;  // Counted only when profiling.
  uint32_t spans;    // See LargeBoxes.
  SegmentCounts segments;
};

struct Control {
  Frame frame;
  Totals outcome;
  uint32_t steps_done;
};

// Every kernel's first argument. A kernel may start before the last has ended, so it calls one of
// these two before it touches memory. They wait.
struct Context {
  Control* control;
  uint32_t pair_capacity;

  [[nodiscard]] __device__ const Frame& frame() const {
    await_earlier_kernels();
    return control->frame;
  }
  // From the scan on. The rest of the step then does nothing, and is not counted as done.
  [[nodiscard]] __device__ bool overflowed() const {
    await_earlier_kernels();
    return control->outcome.pairs > pair_capacity;
  }
};

// Adds the block's sum of each value to its total, from `first` on. Every thread calls it. Two
// calls with as many values need a barrier between them.
template <class... Triples>
__device__ __forceinline__ void add_to_totals(Context context, int first, Triples... triples) {
  constexpr size_t kCount = 3 * sizeof...(Triples);
  const auto values = std::bit_cast<std::array<float, kCount>>(std::array{triples...});
  __shared__ float sums[kCount][kWarp];
#pragma unroll
  for (size_t i = 0; i < kCount; ++i) {
    const float sum = warp_sum(values[i]);
    if (lane() == 0) sums[i][warp()] = sum;
  }
  __syncthreads();
  if (threadIdx.x >= kCount) return;
  float total = 0;
  for (uint32_t i = 0; i < blockDim.x / kWarp; ++i) total += sums[threadIdx.x][i];
  if (total == 0) return;
  atomicAdd(&context.control->outcome.sums[first + threadIdx.x],
            static_cast<Word64>(__float2ll_rn(total * static_cast<float>(1 / kLossUnit))));
}

}  // namespace splat::cuda

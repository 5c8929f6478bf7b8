// Blending and its backward pass. One task owns a tile, and walks its list one splat at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/cpu/binning.h"
#include "scene/image.h"

namespace splat::cpu {

enum class Exponential : uint8_t { exact, fast };
enum class BackwardRange : uint8_t { full, last_contributor };

// Where a pixel's blending ended.
struct PixelEnd {
  float transmittance;
  uint32_t stop;  // No entry from here on coloured it.
};

// A render, with what the backward pass needs from it.
struct Frame {
  Exponential exponential = Exponential::exact;
  Vec3f background{};
  Image image;
  Raster<PixelEnd> ends;
  std::vector<uint32_t> used_entries;  // Of each tile: up to its last contributor.
};

Frame blend(const ViewPass<float>& pass, const Bins& bins, Vec3f background,
            Exponential exponential);

// What the loss says about each pixel.
struct Residual {
  const Image* gradient;
  const Photo* photo;
};

// Fills the pass's sums. Each pair is summed into its own place in `pair_sums`, and each splat then
// adds its pairs in order, so that threads cannot change the result.
void blend_backward(ViewPass<float>& pass, const Bins& bins, const Frame& frame,
                    const Residual& residual, BackwardRange range,
                    std::vector<BlendSums<float>>& pair_sums);

}  // namespace splat::cpu

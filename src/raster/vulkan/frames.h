// From a Step to the Frame that the shaders read, and from their Outcome to its loss.
#pragma once

#include "raster/step.h"
#include "raster/vulkan/shaders/layout.h"

namespace splat::vulkan {

inline vec4 vec4_of(Vec3f v, float w = 0) { return {v.x, v.y, v.z, w}; }

inline uvec2 words_of(Random random) {
  return {static_cast<uint32_t>(random.bits), static_cast<uint32_t>(random.bits >> 32U)};
}

// Without what the plan and the photos add.
Frame frame_of(const Camera& camera, const Objective& objective, const Step& step, uint32_t splats,
               bool antialiased);

LossValue loss_of(const Outcome& outcome, const Frame& frame);

}  // namespace splat::vulkan

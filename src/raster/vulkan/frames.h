// From a Task to the Frame that the shaders read, and from their Totals to its Outcome.
#pragma once

#include "raster/executor.h"
#include "raster/vulkan/shaders/layout.h"

namespace splat::vulkan {

inline vec4 vec4_of(Vec3f v, float w = 0) { return {v.x, v.y, v.z, w}; }

inline uvec2 words_of(Random random) {
  return {static_cast<uint32_t>(random.bits), static_cast<uint32_t>(random.bits >> 32U)};
}

// Without what the plan and the photos add.
Frame frame_of(const Job& job, const Task& task, uint32_t splats, bool antialiased);

Outcome outcome_of(const Totals& totals, const Job& job, const Task& task);

}  // namespace splat::vulkan

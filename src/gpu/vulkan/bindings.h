// What every shader is given. This file is both C++ and GLSL.
#ifndef SPLAT_GPU_VULKAN_BINDINGS_H
#define SPLAT_GPU_VULKAN_BINDINGS_H

#ifdef __cplusplus
#include <cstdint>

namespace splat::vulkan {

using uint = uint32_t;
struct alignas(8) uvec2 {
  uint x, y;
};
struct alignas(16) uvec4 {
  uint x, y, z, w;
};
struct alignas(16) vec4 {
  float x, y, z, w;
};
#endif

// Every shader has the same slots for buffers. The first is the second again, as a uniform buffer.
const uint kFrameSlot = 0;
const uint kControlSlot = 1;
const uint kOperandSlot = 9;  // The operands of a single launch take the slots from here on.
const uint kSlotCount = 19;

// Specialisation constants.
const uint kPassId = 5;
const uint kConstantCount = 7;

const uint kThreads = 256;  // In a workgroup, unless its shader says otherwise.

// Push constants. What `first`, `code` and `numbers` mean is up to each shader.
struct Arguments {
  vec4 numbers;
  uvec2 random;
  uint count;
  uint first, code;
  uint model_degree, moment_degree;
  uint present;  // A bit for each operand that is an array.
};

#ifdef __cplusplus
}  // namespace splat::vulkan
#endif

#endif

// Interleaves the three planes from arguments.first on in the scratch buffer: as floats, or with
// arguments.code set, as RGBA8.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "step/canvas.glsl"

layout(local_size_x = kThreads) in;

BUFFER(kScratchSlot) writeonly Picture { uint words[]; };

void main() {
  uint place = workgroup() * kThreads + lane();
  if (place >= pixel_count()) return;
  vec3 colour = load_rgb(arguments.first, place);
  uint rgba = 0xff000000u;
  UNROLL for (uint i = 0; i < 3; ++i) {
    if (arguments.code == 0) words[3 * place + i] = floatBitsToUint(colour[i]);
    // The sum's low bits are the level, rounded to even as on the other engines.
    precise float level = min(colour[i], 1) * 255 + 8388608.0;
    if (is_positive(colour[i])) rgba |= (floatBitsToUint(level) & 255) << 8 * i;
  }
  if (arguments.code != 0) words[place] = rgba;
}

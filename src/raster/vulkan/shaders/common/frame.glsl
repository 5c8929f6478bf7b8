// The step in hand. It is in device memory, so that one recording serves every step.
#ifndef COMMON_FRAME
#define COMMON_FRAME

#include "math/pinhole.h"

layout(std140, binding = kFrameSlot) uniform Current { Frame frame; };
BUFFER(kOutcomeSlot) Outcomes { Totals outcomes[]; };

Pinhole frame_camera() {
  return Pinhole(frame.width, frame.height, frame.lens.x, frame.lens.y, frame.lens.z, frame.lens.w,
                 Mat3(frame.row_x.xyz, frame.row_y.xyz, frame.row_z.xyz),
                 vec3(frame.row_x.w, frame.row_y.w, frame.row_z.w));
}

bool contains(ivec2 pixel) { return all(lessThan(uvec2(pixel), uvec2(frame.width, frame.height))); }
uint pixel_count() { return uint(frame.width * frame.height); }

#endif

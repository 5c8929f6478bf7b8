// The step in hand. It is in device memory, so that one recording serves every step.
#ifndef COMMON_FRAME
#define COMMON_FRAME

layout(std140, binding = kFrameSlot) uniform Current { Frame frame; };
BUFFER(kOutcomeSlot) Outcomes { Outcome outcomes[]; };

bool contains(ivec2 pixel) { return all(lessThan(uvec2(pixel), uvec2(frame.width, frame.height))); }
uint pixel_count() { return uint(frame.width * frame.height); }

#endif

// As morton_code. arguments.numbers are the centre and the radius.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/tables.glsl"
#include "edit/operands.glsl"

OPERAND(0) writeonly Keys { uint keys[]; };

void main() {
  if (item() >= arguments.count) return;
  vec3 offset = load_core(kParameters, item()).geometry.mean - arguments.numbers.xyz;
  vec3 unit = offset / (abs(offset) + arguments.numbers.w);
  uvec3 bits = min(uvec3(max(unit + 1, 0) * 512), 1023);
  bits = (bits | bits << 16) & 0x030000ffu;
  bits = (bits | bits << 8) & 0x0300f00fu;
  bits = (bits | bits << 4) & 0x030c30c3u;
  bits = (bits | bits << 2) & 0x09249249u;
  keys[item()] = bits.x | bits.y << 1 | bits.z << 2;
}

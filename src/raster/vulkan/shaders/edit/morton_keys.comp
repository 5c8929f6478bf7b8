// arguments.numbers are the centre and the radius.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/tables.glsl"
#include "edit/operands.glsl"
#include "math/density.h"

OPERAND(0) writeonly Keys { uint keys[]; };

void main() {
  if (item() >= arguments.count) return;
  vec3 mean = load_core(kParameters, item()).geometry.mean;
  keys[item()] = morton_code(mean, arguments.numbers.xyz, arguments.numbers.w);
}

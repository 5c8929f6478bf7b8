// arguments.numbers are the point that they are taken from.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/tables.glsl"
#include "edit/operands.glsl"

OPERAND(0) writeonly Results { float results[]; };

void main() {
  if (item() >= arguments.count) return;
  results[item()] = distance(load_core(kParameters, item()).geometry.mean, arguments.numbers.xyz);
}

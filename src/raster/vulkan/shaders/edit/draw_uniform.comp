#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/random.glsl"
#include "edit/operands.glsl"

OPERAND(0) writeonly Results { float results[]; };

void main() {
  if (item() < arguments.count) results[item()] = uniform_at(arguments.random, item());
}

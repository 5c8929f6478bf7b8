// arguments.code is a Quantity.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/tables.glsl"
#include "edit/operands.glsl"

BUFFER(kStatisticsSlot) readonly Statistics { float statistics[]; };
OPERAND(0) writeonly Results { float results[]; };

void main() {
  if (item() >= arguments.count) return;
  if (arguments.code >= 2) {
    results[item()] = statistics[8 * item() + arguments.code - 2];
    return;
  }
  Geometry splat = load_core(kParameters, item()).geometry;
  results[item()] =
      arguments.code == 0 ? sigmoid(splat.opacity_logit) : exp(largest(splat.log_scale));
}

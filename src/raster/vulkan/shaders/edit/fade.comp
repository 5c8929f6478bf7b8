// arguments.numbers are the factor and the ceiling.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/tables.glsl"
#include "edit/operands.glsl"
#include "math/density.h"

OPERAND(0) readonly Spared { float spared[]; };

void main() {
  if (item() >= arguments.count || ITEM(0, spared, item(), 0) > 0) return;
  Core core = load_core(kParameters, item());
  core.geometry.opacity_logit =
      faded_logit(core.geometry.opacity_logit, arguments.numbers.x, arguments.numbers.y);
  store_core(kParameters, item(), core);
  UNROLL for (uint table = kFirstMoments; table <= kSecondMoments; ++table) {
    Core moments = load_core(table, item());
    moments.geometry.opacity_logit = 0;
    store_core(table, item(), moments);
  }
}

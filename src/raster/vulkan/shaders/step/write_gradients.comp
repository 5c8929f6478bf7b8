// Leaves the step's gradients in the plain table.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "step/backpropagate.glsl"

bool takes_idle_bands() { return true; }
void fetch_state(uint splat) {}
void take_constant_band(vec3 gradient) {}

void take_band(uint splat, uint group, Group values, Group gradients) {
  store_group(kPlain, splat, kCoreGroups + group, gradients, kToNearest);
}

void take_core(uint splat, Core values, Core gradients) { store_core(kPlain, splat, gradients); }

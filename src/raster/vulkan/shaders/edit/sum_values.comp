// Each workgroup's sum, by a fixed tree. The host adds them in double precision.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "edit/operands.glsl"

OPERAND(0) writeonly Shares { float shares[]; };
OPERAND(1) readonly Values { float values[]; };

shared float tree[kThreads];

void main() {
  if (workgroup() * kThreads >= arguments.count) return;
  tree[lane()] = item() < arguments.count ? values[item()] : 0;
  for (uint stride = kThreads / 2; stride > 0; stride >>= 1) {
    barrier();
    if (lane() < stride) tree[lane()] += tree[lane() + stride];
  }
  if (lane() == 0) shares[workgroup()] = tree[0];
}

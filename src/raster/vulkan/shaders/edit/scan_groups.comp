// The second half of a scan, in one workgroup, so that none waits for another.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "edit/operands.glsl"
#include "edit/scanned.glsl"

shared uvec2 shares[kThreads];

void main() {
  uint groups = divide_up(arguments.count, kThreads);
  uint each = divide_up(groups, kThreads);
  uint first = lane() * each;
  uint end = min(first + each, groups);
  uvec2 sum = uvec2(0);
  for (uint i = first; i < end; ++i) sum = wide_add(sum, starts[i]);
  shares[lane()] = sum;
  barrier();
  uvec2 running = uvec2(0);
  for (uint i = 0; i < lane(); ++i) running = wide_add(running, shares[i]);
  for (uint i = first; i < end; ++i) {
    uvec2 size = starts[i];
    starts[i] = running;
    running = wide_add(running, size);
  }
  if (lane() == kThreads - 1) starts[groups] = running;
}

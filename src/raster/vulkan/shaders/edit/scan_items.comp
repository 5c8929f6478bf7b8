// The first half of a scan. It leaves each workgroup's sum in place of its start.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "edit/operands.glsl"
#include "edit/scanned.glsl"
// Those declare the workgroup's size, which this needs.
#include "common/prefix.glsl"

void main() {
  if (workgroup() * kThreads >= arguments.count) return;
  Prefix prefix = group_prefix(item() < arguments.count ? within[item()] : 0);
  if (item() < arguments.count) within[item()] = prefix.before;
  if (lane() == 0) starts[workgroup()] = uvec2(prefix.total, 0);
}

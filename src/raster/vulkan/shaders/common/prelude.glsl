// Every shader starts with this.
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
#ifdef FLOAT_ATOMICS
#extension GL_EXT_shader_atomic_float : require
#endif

#include "layout.h"
#include "math/shared.h"

#define UNROLL [[unroll]]
#define BUFFER(slot) layout(std430, binding = slot) restrict buffer

layout(constant_id = kHalfStateId) const bool kHalfState = false;
layout(constant_id = kPackedId) const bool kPacked = false;
layout(constant_id = kFixedPointId) const bool kFixedPoint = false;
layout(constant_id = kTapsId) const int kTaps = 11;
layout(constant_id = kLayerId) const int kLayer = kColourLayer;  // The one that is blended.
layout(constant_id = kPassId) const uint kPass = 0;

layout(push_constant) uniform Pushed { Arguments arguments; };

// No shader assumes a subgroup size, or which threads share a subgroup, beyond this.
const uint kSmallestSubgroup = 4;

uint divide_up(uint count, uint group) { return (count + group - 1) / group; }

// A long row of workgroups is folded, since a dimension may hold only 65,535.
uvec4 folded(uint workgroups) {
  uint rows = max(divide_up(workgroups, 65535), 1);
  return uvec4(divide_up(workgroups, rows), rows, 1, 0);
}
uint workgroup() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }
uint lane() { return gl_LocalInvocationID.x; }

// By its bits, because a driver may compile as if there were no NaN.
bool is_finite(vec4 values) {
  return all(notEqual(floatBitsToUint(values) & 0x7f800000u, uvec4(0x7f800000u)));
}

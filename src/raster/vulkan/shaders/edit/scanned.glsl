// The first two operands are a scanned array: each item's prefix sum within its workgroup, and each
// workgroup's 64-bit start, followed by the total.
#ifndef EDIT_SCANNED
#define EDIT_SCANNED

#include "common/wide.glsl"
#include "edit/operands.glsl"

OPERAND(0) Within { uint within[]; };
OPERAND(1) Starts { uvec2 starts[]; };

uvec2 start_of(uint i) { return wide_add(starts[i / kThreads], uvec2(within[i], 0)); }

#endif

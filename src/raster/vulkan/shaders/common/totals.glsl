// A step's totals over all workgroups.
#ifndef COMMON_TOTALS
#define COMMON_TOTALS

#include "common/fixed_point.glsl"
#include "common/frame.glsl"

shared vec4 subgroup_totals[kThreads / kSmallestSubgroup];

// Every thread of the workgroup calls it.
void add_to_totals(uint first, vec3 values) {
  vec3 sum = subgroupAdd(values);
  barrier();
  if (subgroupElect()) subgroup_totals[gl_SubgroupID] = vec4(sum, 0);
  barrier();
  if (lane() >= 3) return;
  float total = 0;
  for (uint i = 0; i < gl_NumSubgroups; ++i) total += subgroup_totals[i][lane()];
  if (total == 0) return;
  ADD_FIXED(outcomes[frame.position].fractions[first + lane()],
            outcomes[frame.position].wholes[first + lane()], total);
}

#endif

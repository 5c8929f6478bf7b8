// Pass 0 issues each splat its tickets, to be scanned. Pass 1 has a thread for each draw from
// arguments.first splats, and counts it as an integer. Pass 2 turns those counts into floats.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/random.glsl"
#include "edit/operands.glsl"
#include "edit/scanned.glsl"
#include "math/density.h"

OPERAND(2) readonly Weights { float weights[]; };
OPERAND(3) Hits { uint hits[]; };

void draw() {
  uvec2 total = starts[divide_up(arguments.first, kThreads)];
  if (total == uvec2(0)) return;
  uvec2 ticket = wide_remainder(random_at(arguments.random, item()), total);
  uint low = 0;
  for (uint high = arguments.first; high - low > 1;) {
    uint middle = (low + high) / 2;
    if (wide_less(ticket, start_of(middle))) {
      high = middle;
    } else {
      low = middle;
    }
  }
  atomicAdd(hits[low], 1);
}

void main() {
  if (item() >= arguments.count) return;
  if (kPass == 0) {
    within[item()] = sampling_tickets(ITEM(2, weights, item(), 0));
    hits[item()] = 0;
  } else if (kPass == 1) {
    draw();
  } else {
    hits[item()] = floatBitsToUint(float(hits[item()]));
  }
}

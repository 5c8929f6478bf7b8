// Loads the plan's next frame and sizes the step's grids. Once a step has stalled, they stay empty.
// A frame is arguments.first quads long.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "math/trust.h"
#include "step/emit_grid.glsl"

layout(local_size_x = 64) in;

BUFFER(kControlSlot) Controls { Control control; };
BUFFER(kControlSlot) ControlQuads { uvec4 frame_quads[]; };
BUFFER(kPlanSlot) Plan { Frame plan[]; };
BUFFER(kPlanSlot) PlanQuads { uvec4 plan_quads[]; };

void size_grids(uint splats, uint tiles, ivec2 image) {
  uvec2 size = uvec2(image);
  control.grids[kSplatGrid] = folded(divide_up(splats, kSplatThreads));
  control.grids[kEmitGrid] = folded(emit_workgroups(splats, tiles));
  control.grids[kPatchGrid] = folded(tiles * kPatchesPerTile);
  control.grids[kPixelGrid] = folded(divide_up(size.x * size.y, kThreads));
  uint side = trust_cell_side(image.x, image.y);
  control.grids[kCellGrid] = uvec4(divide_up(size.x, side), divide_up(size.y, side), 1, 0);
  control.grids[kLossGrid] =
      uvec4(divide_up(size.x, kLossWidth), divide_up(size.y, kLossHeight), 3, 0);
}

void main() {
  uint next = control.started;
  bool stalled = control.stalled != 0;
  barrier();
  if (stalled) return;
  for (uint i = lane(); i < arguments.first; i += gl_WorkGroupSize.x) {
    frame_quads[i] = plan_quads[next * arguments.first + i];
  }
  if (lane() != gl_WorkGroupSize.x - 1) return;
  size_grids(plan[next].splats, plan[next].tiles, ivec2(plan[next].width, plan[next].height));
  control.started = next + 1;
}

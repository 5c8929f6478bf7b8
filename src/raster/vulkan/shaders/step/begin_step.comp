// Loads the plan's next frame and sizes the step's grids. Once a step has stalled, they stay empty.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "math/trust.h"
#include "step/emit_grid.glsl"

layout(local_size_x = 1) in;

BUFFER(kControlSlot) Controls { Control control; };
BUFFER(kPlanSlot) readonly Plan { Frame plan[]; };

void main() {
  if (control.stalled != 0) return;
  control.frame = plan[control.started];
  control.started += 1;
  uvec2 size = uvec2(control.frame.width, control.frame.height);
  control.grids[kSplatGrid] = folded(divide_up(control.frame.splats, kSplatThreads));
  control.grids[kEmitGrid] = folded(emit_workgroups(control.frame.splats, control.frame.tiles));
  control.grids[kPatchGrid] = folded(control.frame.tiles * kPatchesPerTile);
  control.grids[kPixelGrid] = folded(divide_up(size.x * size.y, kThreads));
  uint side = trust_cell_side(control.frame.width, control.frame.height);
  control.grids[kCellGrid] = uvec4(divide_up(size.x, side), divide_up(size.y, side), 1, 0);
  control.grids[kLossGrid] =
      uvec4(divide_up(size.x, kLossWidth), divide_up(size.y, kLossHeight), 3, 0);
}

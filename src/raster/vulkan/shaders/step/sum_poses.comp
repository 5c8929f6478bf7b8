// The gradient of the camera's pose, from every painted splat's.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "common/tables.glsl"
#include "common/totals.glsl"
#include "math/projection.glsl"
#include "step/projected.glsl"
#include "step/read_sums.glsl"

layout(local_size_x = kSplatThreads) in;

void main() {
  uint splat = workgroup() * kSplatThreads + lane();
  vec3 turn = vec3(0);
  vec3 shift = vec3(0);
  if (splat < frame.splats && is_visible(splat)) {
    BlendSums sums = read_sums(splat, 1);
    if (sums.weight > 0) {
      Geometry geometry = load_core(kParameters, splat).geometry;
      pose_backward(geometry, project_backward(geometry, screen_axes(geometry), sums), turn, shift);
    }
  }
  add_to_totals(kTurnTotals, turn);
  add_to_totals(kShiftTotals, shift);
}

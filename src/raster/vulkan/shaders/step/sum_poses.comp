// The gradient of the camera's pose, from every painted splat's. Pass 1 adds the surface gradients.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "common/tables.glsl"
#include "common/totals.glsl"
#include "math/projection.h"
#include "step/projected.glsl"
#include "step/read_sums.glsl"

layout(local_size_x = kSplatThreads) in;

void main() {
  uint splat = workgroup() * kSplatThreads + lane();
  PoseGradient share = {};
  if (splat < frame.splats && is_visible(splat)) {
    BlendSums sums = read_sums(splat, 1);
    if (sums.weight > 0) {
      Geometry geometry = load_core(kParameters, splat).geometry;
      ScreenAxes axes = screen_axes(geometry, frame_camera());
      share = pose_backward(geometry, frame_camera(), geometry_gradient(geometry, axes, sums));
      if (kPass == 1) {
        PoseGradient more = pose_backward(geometry, frame_camera(), surface[splat].geometry);
        share.turn += 3 * float(pixel_count()) * more.turn;
        share.shift += 3 * float(pixel_count()) * more.shift;
      }
    }
  }
  add_to_totals(kTurnTotals, share.turn);
  add_to_totals(kShiftTotals, share.shift);
}

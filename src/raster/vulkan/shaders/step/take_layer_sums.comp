// Adds the sums of layer kPass to each splat's surface gradient, which starts afresh if
// arguments.code is set.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/tables.glsl"
#include "step/projected.glsl"
#include "step/read_sums.glsl"

layout(local_size_x = kSplatThreads) in;

void main() {
  uint splat = workgroup() * kSplatThreads + lane();
  if (splat >= frame.splats || !is_visible(splat)) return;
  SurfaceGradient total = {};
  if (arguments.code == 0) total = surface[splat];
  BlendSums sums = read_sums(splat, 1 / (3 * float(pixel_count())));
  if (sums.weight != 0) {
    clear_sums(splat);
    layer_backward(int(kPass), load_core(kParameters, splat).geometry, frame_camera(),
                   frame.antialiased != 0, sums, total);
  }
  surface[splat] = total;
}

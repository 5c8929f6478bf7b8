// Makes the caller's gradient that of the layer whose first plane is arguments.first, or adds it if
// arguments.code is set.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "step/canvas.glsl"

layout(local_size_x = kThreads) in;

void main() {
  uint place = workgroup() * kThreads + lane();
  if (place >= pixel_count()) return;
  uint given = arguments.first + kGivenPlane;
  uint plane = arguments.first + kGradientPlane;
  vec3 grad =
      3 * float(pixel_count()) *
      vec3(CANVAS(given, 3 * place), CANVAS(given, 3 * place + 1), CANVAS(given, 3 * place + 2));
  store_rgb(plane, place, arguments.code != 0 ? load_rgb(plane, place) + grad : grad);
}

#ifndef STEP_READ_SUMS
#define STEP_READ_SUMS

#include "common/fixed_point.glsl"
#include "common/frame.glsl"
#include "math/blend.h"
#include "step/sums.glsl"

BUFFER(kSumSlot) Sums { ivec4 sum_quads[]; };
BUFFER(kSurfaceSlot) Surface { SurfaceGradient surface[]; };

uint quads_per_splat() { return kSumCount / 4 * (kFixedPoint ? 2 : 1); }

// Those of the summed loss times `factor`.
BlendSums read_sums(uint splat, float factor) {
  vec4 v[3];
  UNROLL for (uint i = 0; i < 3; ++i) {
    uint quad = splat * quads_per_splat() + i;
    if (kFixedPoint) {
      vec4 units =
          vec4(sum_unit(4 * i), sum_unit(4 * i + 1), sum_unit(4 * i + 2), sum_unit(4 * i + 3));
      v[i] = from_fixed(sum_quads[quad], sum_quads[quad + 3]) / units;
    } else {
      v[i] = intBitsToFloat(sum_quads[quad]);
    }
  }
  vec4 a = factor * v[0], b = factor * v[1], c = factor * v[2];
  return BlendSums(a.x, a.y, a.z, a.w, b.x, b.y, vec3(b.zw, c.x), v[2].y, v[2].z, c.w);
}

void clear_sums(uint splat) {
  UNROLL for (uint i = 0; i < quads_per_splat(); ++i) {
    sum_quads[splat * quads_per_splat() + i] = ivec4(0);
  }
}

Geometry geometry_gradient(Geometry splat, ScreenAxes axes, BlendSums sums) {
  return project_backward(splat, frame_camera(), axes, fragment_alpha_backward(axes.conic, sums),
                          frame.antialiased != 0);
}

#endif

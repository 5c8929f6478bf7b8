// See math/trust.h. A workgroup takes a cell, and each of its threads a sample at one corner.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "math/trust.h"
#include "step/canvas.glsl"

const int kCorners = 4;
const int kSamples = kCorners * kCornerSamples;

layout(local_size_x = kSamples) in;

shared vec4 errors[kSamples];
shared float trusts[kCorners];

void main() {
  int side = trust_cell_side(frame.width, frame.height);
  ivec2 cell = ivec2(gl_WorkGroupID.xy);
  int own = int(lane());
  int corner = own / kCornerSamples;
  int number = own % kCornerSamples;
  uint place = place_of(ivec2(sample_column(cell.x + corner % 2, number, side, frame.width),
                              sample_row(cell.y + corner / 2, number, side, frame.height)));
  errors[own] = vec4(load_rgb(kColourPlane, place) - target_at(place), 0);
  barrier();
  if (own < kCorners) {
    vec3 sum = vec3(0);
    for (int i = 0; i < kCornerSamples; ++i) sum += errors[own * kCornerSamples + i].xyz;
    float total = float(outcomes[frame.position].wholes[kLossTotals]) +
                  float(outcomes[frame.position].fractions[kLossTotals]) * (1.0 / 4294967296.0);
    trusts[own] = trust_of(sum, total / (3 * float(pixel_count())));
  }
  barrier();
  float trust = min(min(trusts[0], trusts[1]), min(trusts[2], trusts[3]));
  if (trust == 1) return;
  for (int i = own; i < side * side; i += kSamples) {
    ivec2 pixel = cell * side + ivec2(i % side, i / side);
    if (!contains(pixel)) continue;
    store_rgb(kGradientPlane, place_of(pixel), trust * load_rgb(kGradientPlane, place_of(pixel)));
  }
}

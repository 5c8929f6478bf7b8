// Projection and colour, a thread per splat.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "common/tables.glsl"
#include "math/projection.h"
#include "math/sh.h"
#include "step/projected.glsl"
#include "step/spans.glsl"

layout(local_size_x = kSplatThreads) in;

vec3 colour_of(uint splat, Core core) {
  StoredBands bands = fetch_bands(splat, frame.sh_degree);
  ShBasis basis = sh_basis(core.geometry.mean - frame.eye.xyz, int(frame.sh_degree));
  vec3 sum = kShConstant * core.constant_band + kColourOffset;
  UNROLL for (uint group = 0; group < kMaxBandGroups; ++group) {
    Group values = widen(kParameters, kCoreGroups + group, bands[group]);
    UNROLL for (uint k = 0; k < 8; ++k) {
      uint index = 8 * group + k;
      if (index < band_values(3)) sum[index % 3] += basis[1 + index / 3] * values[k / 4][k % 4];
    }
  }
  return mix(vec3(0), sum, bvec3(is_positive(sum.r), is_positive(sum.g), is_positive(sum.b)));
}

// Clamped again as integers, so that no float can lead outside the tiles.
uvec2 tile_at(vec2 position) {
  uvec2 last = uvec2(frame.width, frame.height) - 1;
  return min(uvec2(clamp(position, vec2(0), vec2(last))), last) / kTileSize;
}

uvec2 project_splat(uint splat) {
  Core core = load_core(kParameters, splat);
  Geometry g = core.geometry;
  // The comparisons in `project` may let a NaN through here.
  if (!is_finite(vec4(g.mean, g.opacity_logit)) || !is_finite(g.log_scale.xyzz) ||
      !is_finite(group_of(core, 1)[0])) {
    return uvec2(0);
  }
  Footprint footprint = project(g, frame_camera(), frame.antialiased != 0);
  if (!footprint.visible) return uvec2(0);
  vec3 abc = kLog2e * vec3(0.5 * footprint.conic.xx, footprint.conic.xy, 0.5 * footprint.conic.yy);
  if (!is_finite(vec4(abc, footprint.opacity)) ||
      !is_finite(vec4(footprint.centre, footprint.reach))) {
    return uvec2(0);
  }
  Ellipse ellipse = Ellipse(footprint.centre, abc.x, abc.y, abc.z, log2(footprint.opacity));
  store_sprite(splat, Sprite(ellipse, colour_of(splat, core)));
  uvec2 corner = tile_at(footprint.centre - footprint.reach);
  uvec2 last = max(tile_at(footprint.centre + footprint.reach), corner);
  uvec2 size = last + 1 - corner;
  depths[splat] = floatBitsToUint(footprint.depth) | offer_box(splat, size.x * size.y);
  return uvec2(join(corner), join(size));
}

void main() {
  uint splat = workgroup() * kSplatThreads + lane();
  uvec2 box = uvec2(0);
  if (splat < frame.splats) {
    box = project_splat(splat);
    boxes[splat] = box;
  }
  if (frame.counts_visible != 0) {
    uint visible = subgroupAdd(uint(box.y != 0));
    if (subgroupElect() && visible > 0) atomicAdd(outcomes[frame.position].visible, visible);
  }
}

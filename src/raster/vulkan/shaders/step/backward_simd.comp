// Each subgroup sums its pixels with the device's own reduction.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

const uint kMaxParts = 32 / kSmallestSubgroup;
#include "step/blend_backward.glsl"

void begin_patch() {}

void add_terms(uint j, Entry entry, vec2 g, vec2 weight) {
  vec2 x = own_offset().x + vec2(0, 1);
  float y = own_offset().y;
  vec3 along = vec3(g.x + g.y, dot(g, x), dot(g, x * x));
  vec4 low = subgroupAdd(vec4(along.xy, y * along.x, along.z));
  vec4 high =
      subgroupAdd(vec4(y * along.y, y * y * along.x, weight.x + weight.y, abs(g.x) + abs(g.y)));
  vec4 weighted = subgroupAdd(weight.x * own_pixels[0] + weight.y * own_pixels[1]);
  if (subgroupElect()) {
    store_part(gl_SubgroupID, j, entry,
               float[](low.x, low.y, low.z, low.w, high.x, high.y, weighted.r, weighted.g,
                       weighted.b, high.z, weighted.w, high.w));
  }
}

uint end_group(uint first) { return gl_NumSubgroups; }

// The standard render of math/projection.h, math/sh.h and math/standard.h: a quad for each splat.
// Row 0 of the target is the top of the picture.
import { strideOf, TEXTURE_WIDTH } from "./texels.js";

/** @param {import("./texels.js").Layout} layout */
export const vertexShader = (layout) => `#version 300 es
precision highp float;
precision highp int;
const float BLUR = 0.3;
const float FRUSTUM_MARGIN = 0.15;
const float NEAR_SHARE = 0.25;

uniform highp usampler2D splats;
uniform mat3 axes;  // The camera's, as columns.
uniform vec3 eye;
uniform vec2 size;
uniform float focal;
uniform float near;
layout(location = 0) in uint index;
flat out vec4 colour;
flat out vec2 centre;
flat out vec4 whitening;  // Two rows that take an offset in pixels to one in standard deviations.

uvec4 texel(int k) {
  int place = int(index) * ${strideOf(layout.shCount)} + k;
  return texelFetch(splats, ivec2(place % ${TEXTURE_WIDTH}, place / ${TEXTURE_WIDTH}), 0);
}

vec4 bytesOf(uint word) { return vec4(uvec4(word) >> uvec4(0, 8, 16, 24) & 255u); }

// A unit quaternion, from all but its largest component.
vec4 completed(vec3 s, uint omitted) {
  float l = sqrt(max(1.0 - dot(s, s), 0.0));
  return omitted == 0u ? vec4(l, s) : omitted == 1u ? vec4(s.x, l, s.yz)
       : omitted == 2u ? vec4(s.xy, l, s.z) : vec4(s, l);
}

struct Look {
  vec4 rotation;  // With w last.
  vec3 logScale;
  float opacity;
  vec3 constant;  // The first SH coefficients.
  float gain;     // Of the others.
};
${layout.unpacking}

mat3 rotationOf(vec4 q) {
  vec3 v = q.xyz;
  return mat3(1.0 - 2.0 * dot(v, v)) + 2.0 * outerProduct(v, v)
       + 2.0 * q.w * mat3(0, v.z, -v.y, -v.z, 0, v.x, v.y, -v.x, 0);
}

vec3 higherBands(vec3 direction) {
  float x = direction.x, y = direction.y, z = direction.z, xx = x * x, yy = y * y, zz = z * z;
  float basis[15] = float[](
    -0.48860251 * y, 0.48860251 * z, -0.48860251 * x,
    1.09254843 * x * y, -1.09254843 * y * z, 0.31539157 * (2.0 * zz - xx - yy),
    -1.09254843 * x * z, 0.54627422 * (xx - yy),
    -0.59004359 * y * (3.0 * xx - yy), 2.89061144 * x * y * z,
    -0.45704580 * y * (4.0 * zz - xx - yy), 0.37317633 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy),
    -0.45704580 * x * (4.0 * zz - xx - yy), 1.44530572 * z * (xx - yy),
    -0.59004359 * x * (xx - 3.0 * yy));
  ${higherTerms(layout.shCount)}
}

void main() {
  gl_Position = vec4(0, 0, 2, 1);  // Clipped away.
  uvec4 first = texel(0);
  vec3 offset = uintBitsToFloat(first.xyz) - eye;
  vec3 point = offset * axes;

  Look look = lookOf(first.w, texel(1));
  vec3 scale = exp(look.logScale);
  if (point.z <= min(near, NEAR_SHARE * max(scale.x, max(scale.y, scale.z)))) return;
  mat3 rotation = rotationOf(look.rotation);
  vec2 widest = (0.5 + FRUSTUM_MARGIN) * size / focal;
  vec2 slope = clamp(point.xy / point.z, -widest, widest);
  vec3 u = focal / point.z * ((axes[0] - slope.x * axes[2]) * rotation) * scale;
  vec3 v = focal / point.z * ((axes[1] - slope.y * axes[2]) * rotation) * scale;
  float xx = dot(u, u) + BLUR, xy = dot(u, v), yy = dot(v, v) + BLUR;
  vec3 area = cross(u, v);
  float blurred = dot(area, area) + BLUR * (xx + yy - BLUR);  // The determinant.
  float opacity = look.opacity;
  if (${layout.antialiased}) opacity *= sqrt(dot(area, area) / blurred);
  if (opacity <= 1.0 / 255.0) return;

  float sigmas = sqrt(2.0 * log(255.0 * opacity));
  centre = focal * point.xy / point.z + 0.5 * size;
  if (any(greaterThan(abs(centre - 0.5 * size), 0.5 * size + sigmas * sqrt(vec2(xx, yy))))) return;

  float gap = length(vec2(0.5 * (xx - yy), xy));
  float major = 0.5 * (xx + yy) + gap;
  vec2 deviations = sqrt(vec2(major, blurred / major));
  float lean = gap + 0.5 * abs(xx - yy) + 1e-12;
  vec2 along = normalize(xx >= yy ? vec2(lean, xy) : vec2(xy, lean));
  vec2 across = vec2(-along.y, along.x);
  whitening = vec4(along / deviations.x, across / deviations.y);
  vec2 corner = (vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0) * sigmas * deviations;
  gl_Position = vec4((centre + corner.x * along + corner.y * across) / size * 2.0 - 1.0, 0, 1);

  vec3 base = 0.5 + 0.28209479 * look.constant;
  colour = vec4(max(base + look.gain * higherBands(normalize(offset)), 0.0), opacity);
}`;

/**
 * The sum over the higher SH, written out so that no index is left to run time.
 * @param {number} shCount
 */
function higherTerms(shCount) {
  /** @param {number} i */
  const byte = (i) => `bytesOf(sh${i >> 4}[${(i >> 2) & 3}])[${i & 3}]`;
  let text = "";
  for (let k = 2; k < strideOf(shCount); ++k) text += `uvec4 sh${k - 2} = texel(${k});\n`;
  text += "return vec3(0)";
  for (let k = 0; k < shCount - 1; ++k) {
    text += `\n+ basis[${k}] * (vec3(${[0, 1, 2].map((c) => byte(3 * k + c))}) / 128.0 - 1.0)`;
  }
  return `${text};`;
}

export const FRAGMENT_SHADER = `#version 300 es
precision highp float;
flat in vec4 colour;
flat in vec2 centre;
flat in vec4 whitening;
out vec4 fragment;

void main() {
  vec2 offset = gl_FragCoord.xy - centre;
  vec2 white = vec2(dot(whitening.xy, offset), dot(whitening.zw, offset));
  float alpha = min(colour.a * exp(-0.5 * dot(white, white)), 0.99);
  if (alpha < 1.0 / 255.0) discard;
  fragment = vec4(alpha * colour.rgb, alpha);
}`;

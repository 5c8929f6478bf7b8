// Through the frame's camera. A conic is (xx, xy, yy).
#ifndef MATH_PROJECTION
#define MATH_PROJECTION

#include "common/frame.glsl"
#include "math/geometry.glsl"
#include "math/standard.glsl"

mat3 camera_rotation() {
  return transpose(mat3(frame.row_x.xyz, frame.row_y.xyz, frame.row_z.xyz));
}

vec3 from_world(vec3 point) {
  return vec3(dot(frame.row_x.xyz, point), dot(frame.row_y.xyz, point),
              dot(frame.row_z.xyz, point)) +
         vec3(frame.row_x.w, frame.row_y.w, frame.row_z.w);
}

vec2 image_size() { return vec2(frame.width, frame.height); }

struct ScreenAxes {
  vec3 point;
  float inverse_depth;
  vec2 slope;
  bvec2 held;  // Whether the Jacobian is taken at the frustum's margin instead.
  vec3 row_u, row_v;
  vec3 scale;
  mat3 rotation;
  vec3 u, v, area;
  vec3 covariance;
  float inverse_determinant;
  vec3 conic;
};

ScreenAxes screen_axes(Geometry splat) {
  ScreenAxes axes;
  axes.point = from_world(splat.mean);
  axes.inverse_depth = 1 / axes.point.z;
  axes.slope = axes.point.xy * axes.inverse_depth;
  vec2 low = (-kFrustumMargin * image_size() - frame.lens.zw) / frame.lens.xy;
  vec2 high = ((1 + kFrustumMargin) * image_size() - frame.lens.zw) / frame.lens.xy;
  axes.held = bvec2(axes.slope.x < low.x || axes.slope.x > high.x,
                    axes.slope.y < low.y || axes.slope.y > high.y);
  vec2 slope = clamp(axes.slope, low, high);
  axes.row_u = frame.lens.x * axes.inverse_depth * (frame.row_x.xyz - slope.x * frame.row_z.xyz);
  axes.row_v = frame.lens.y * axes.inverse_depth * (frame.row_y.xyz - slope.y * frame.row_z.xyz);
  axes.scale = exp(splat.log_scale);
  axes.rotation = rotation_matrix(splat.rotation);
  axes.u = (axes.row_u * axes.rotation) * axes.scale;
  axes.v = (axes.row_v * axes.rotation) * axes.scale;
  axes.area = cross(axes.u, axes.v);
  vec3 c = vec3(dot(axes.u, axes.u) + kScreenBlur, dot(axes.u, axes.v),
                dot(axes.v, axes.v) + kScreenBlur);
  axes.covariance = c;
  axes.inverse_determinant =
      1 / (dot(axes.area, axes.area) + kScreenBlur * (c.x + c.z - kScreenBlur));
  axes.conic = vec3(c.z, -c.y, c.x) * axes.inverse_determinant;
  return axes;
}

struct Footprint {
  vec2 centre;
  vec3 conic;
  float opacity, depth;
  vec2 reach;
};

// Gives whether the splat is visible.
bool project(Geometry splat, out Footprint footprint) {
  footprint =
      Footprint(vec2(0), vec3(0), sigmoid(splat.opacity_logit), from_world(splat.mean).z, vec2(0));
  if (!is_finite(vec4(splat.mean, splat.opacity_logit)) || !is_finite(splat.log_scale.xyzz) ||
      !is_finite(splat.rotation) || footprint.depth <= 0 || footprint.opacity < kMinAlpha) {
    return false;
  }
  ScreenAxes axes = screen_axes(splat);
  float size = max(axes.scale.x, max(axes.scale.y, axes.scale.z));
  if (footprint.depth <= min(kNearPlane, kNearShare * size)) return false;
  if (frame.antialiased != 0) {
    footprint.opacity *= sqrt(dot(axes.area, axes.area) * axes.inverse_determinant);
  }
  footprint.centre = frame.lens.xy * axes.slope + frame.lens.zw;
  footprint.conic = axes.conic;
  footprint.reach = sqrt(2 * max(log(footprint.opacity / kMinAlpha), 0) * axes.covariance.xz);
  return is_finite(vec4(axes.conic, footprint.opacity)) &&
         is_finite(vec4(footprint.centre, footprint.reach)) && footprint.opacity >= kMinAlpha &&
         axes.conic.x > 0 && axes.conic.z > 0 &&
         all(greaterThan(footprint.centre + footprint.reach, vec2(0))) &&
         all(lessThan(footprint.centre - footprint.reach, image_size()));
}

struct BlendSums {
  float g;
  vec2 first;   // gx, gy
  vec3 second;  // gxx, gxy, gyy
  vec3 grad_colour;
  float weight, error, absolute_g;
};

vec2 centre_gradient(vec3 conic, BlendSums sums) {
  return vec2(dot(conic.xy, sums.first), dot(conic.yz, sums.first));
}

// For a visible splat only.
Geometry project_backward(Geometry splat, ScreenAxes axes, BlendSums sums) {
  vec3 k = axes.conic;
  vec3 ku = k.x * axes.u + k.y * axes.v;
  vec3 kv = k.y * axes.u + k.z * axes.v;
  vec3 gu = sums.second.x * ku + sums.second.y * kv;
  vec3 gv = sums.second.z * kv + sums.second.y * ku;
  vec3 grad_u = k.x * gu + k.y * gv;
  vec3 grad_v = k.y * gu + k.z * gv;
  if (frame.antialiased != 0) {
    vec3 normal = axes.area / dot(axes.area, axes.area);
    grad_u += sums.g * (cross(axes.v, normal) - ku);
    grad_v += sums.g * (cross(normal, axes.u) - kv);
  }

  vec3 su = grad_u * axes.scale;
  vec3 sv = grad_v * axes.scale;
  mat3 grad_rotation = outerProduct(axes.row_u, su) + outerProduct(axes.row_v, sv);
  vec3 grad_row_u = axes.rotation * su;
  vec3 grad_row_v = axes.rotation * sv;

  float iz = axes.inverse_depth;
  vec2 by_jacobian = iz * vec2(dot(grad_row_u, frame.row_z.xyz), dot(grad_row_v, frame.row_z.xyz));
  vec2 grad_slope =
      frame.lens.xy * (centre_gradient(k, sums) - mix(by_jacobian, vec2(0), axes.held));
  vec3 grad_point =
      iz * vec3(grad_slope, -dot(grad_slope, axes.slope) - dot(grad_row_u, axes.row_u) -
                                dot(grad_row_v, axes.row_v));

  return Geometry(grad_point * camera_rotation(), grad_u * axes.u + grad_v * axes.v,
                  rotation_matrix_backward(splat.rotation, grad_rotation),
                  sums.g * sigmoid(-splat.opacity_logit));
}

void pose_backward(Geometry splat, Geometry grad, out vec3 turn, out vec3 shift) {
  vec3 axis = splat.rotation.yzw;
  vec3 grad_axis = grad.rotation.yzw;
  vec3 twist =
      0.5 * (splat.rotation[0] * grad_axis - grad.rotation[0] * axis + cross(axis, grad_axis));
  shift = camera_rotation() * grad.mean;
  turn = cross(from_world(splat.mean), shift) + camera_rotation() * twist;
}

#endif

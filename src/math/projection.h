// From a 3D Gaussian to its footprint on the screen, and back for gradients.
#ifndef SPLAT_MATH_PROJECTION_H
#define SPLAT_MATH_PROJECTION_H

#include "math/pinhole.h"
#include "math/rotation.h"
#include "math/standard.h"

#include "math/shared.h"

// A splat's raw parameters other than colour, or their gradients.
GENERIC struct Geometry {
  real3 mean;
  real3 log_scale;
  REAL(Quat) rotation;
  real opacity_logit;
};

// The inverse of a 2D covariance.
GENERIC struct Conic {
  real xx, xy, yy;
};

// At offset d from `centre`, alpha = opacity · exp(-d·conic·d / 2).
GENERIC struct Footprint {
  real2 centre;
  REAL(Conic) conic;
  real opacity;
  real depth;
  real2 reach;   // Half-sizes of the box outside which alpha is below kMinAlpha.
  bool visible;  // Whether that box meets the image. If not, the rest means nothing.
};

// `conic.xy` is one variable, although it stands twice in the matrix.
GENERIC struct FootprintGradient {
  real2 centre;
  REAL(Conic) conic;
  real log_opacity;
};

// The splat's three scaled axes seen on the screen: the 2D covariance is [u; v]·[u; v]ᵀ + blur.
GENERIC struct ScreenAxes {
  real3 point;  // The mean in the camera's frame.
  real inverse_depth;
  real2 slope;         // x/z and y/z.
  real2 held;          // The same, held within the frustum's margin.
  real3 row_u, row_v;  // The Jacobian of the pixel position by the world position, at `held`.
  real3 scale;
  real3x3 rotation;
  real3 u, v;
  real3 area;  // u × v. Its square is the determinant, where xx·yy - xy² would cancel.
  REAL(Conic) covariance;
  real inverse_determinant;
  REAL(Conic) conic;
};

FORMULA real held_slope(real slope, int size, real centre, real focal) {
  const real inverse_focal = 1 / focal;
  return clamped(slope, (real(-kFrustumMargin) * real(size) - centre) * inverse_focal,
                 (real(1 + kFrustumMargin) * real(size) - centre) * inverse_focal);
}

FORMULA REAL(ScreenAxes) screen_axes(IN(Geometry) splat, IN(Pinhole) camera) {
  const real blur = real(kScreenBlur);
  REAL(ScreenAxes) a;
  a.point = camera_from_world(camera, splat.mean);
  a.inverse_depth = 1 / a.point.z;
  a.slope = vec2(a.point.x * a.inverse_depth, a.point.y * a.inverse_depth);
  a.held = vec2(held_slope(a.slope.x, camera.width, camera.cx, camera.fx),
                held_slope(a.slope.y, camera.height, camera.cy, camera.fy));
  a.row_u = (camera.fx * a.inverse_depth) * (camera.rotation.x - a.held.x * camera.rotation.z);
  a.row_v = (camera.fy * a.inverse_depth) * (camera.rotation.y - a.held.y * camera.rotation.z);
  a.scale = exp_each(splat.log_scale);
  a.rotation = rotation_matrix(splat.rotation);
  a.u = mul(a.row_u, a.rotation) * a.scale;
  a.v = mul(a.row_v, a.rotation) * a.scale;
  a.area = cross(a.u, a.v);
  const REAL(Conic) c = {dot(a.u, a.u) + blur, dot(a.u, a.v), dot(a.v, a.v) + blur};
  const real inverse = 1 / (dot(a.area, a.area) + blur * (c.xx + c.yy - blur));
  const REAL(Conic) conic = {c.yy * inverse, -c.xy * inverse, c.xx * inverse};
  a.covariance = c;
  a.inverse_determinant = inverse;
  a.conic = conic;
  return a;
}

FORMULA real2 screen_centre(IN(ScreenAxes) axes, IN(Pinhole) camera) {
  return vec2(camera.fx * axes.point.x * axes.inverse_depth + camera.cx,
              camera.fy * axes.point.y * axes.inverse_depth + camera.cy);
}

// An antialiased splat fades by as much as the blur widens it (Yu et al. 2024).
FORMULA real blur_compensation(IN(ScreenAxes) axes) {
  return sqrt(dot(axes.area, axes.area) * axes.inverse_determinant);
}

// A splat with a NaN or an overflow in its geometry is not visible.
FORMULA REAL(Footprint) project(IN(Geometry) splat, IN(Pinhole) camera, bool antialiased) {
  REAL(Footprint) f = {};
  f.depth = camera_from_world(camera, splat.mean).z;
  f.opacity = sigmoid(splat.opacity_logit);
  const bool drawable = f.depth > 0 && f.opacity >= real(kMinAlpha);
  if (!drawable) return f;

  const REAL(ScreenAxes) axes = screen_axes(splat, camera);
  if (f.depth <= lesser(real(kNearPlane), real(kNearShare) * largest(axes.scale))) return f;
  if (antialiased) {
    f.opacity *= blur_compensation(axes);
    if (f.opacity < real(kMinAlpha)) return f;
  }
  f.centre = screen_centre(axes, camera);
  f.conic = axes.conic;
  const real sigmas_squared = 2 * log(f.opacity * real(1 / kMinAlpha));
  f.reach =
      vec2(sqrt(sigmas_squared * axes.covariance.xx), sqrt(sigmas_squared * axes.covariance.yy));
  f.visible = f.conic.xx > 0 && f.conic.yy > 0 && f.centre.x + f.reach.x > 0 &&
              f.centre.x - f.reach.x < real(camera.width) && f.centre.y + f.reach.y > 0 &&
              f.centre.y - f.reach.y < real(camera.height);
  return f;
}

// For a visible splat only.
FORMULA REAL(Geometry) project_backward(IN(Geometry) splat, IN(Pinhole) camera, IN(ScreenAxes) axes,
                                        IN(FootprintGradient) grad, bool antialiased) {
  // With K the conic and A = [u; v]: grad_A = -2·K·grad_K·K·A.
  const REAL(Conic) k = axes.conic;
  const real3 ku = k.xx * axes.u + k.xy * axes.v;
  const real3 kv = k.xy * axes.u + k.yy * axes.v;
  const real3 gu = (-2 * grad.conic.xx) * ku - grad.conic.xy * kv;
  const real3 gv = (-2 * grad.conic.yy) * kv - grad.conic.xy * ku;
  real3 grad_u = k.xx * gu + k.xy * gv;
  real3 grad_v = k.xy * gu + k.yy * gv;
  if (antialiased) {
    const real3 normal = (1 / dot(axes.area, axes.area)) * axes.area;
    grad_u += grad.log_opacity * (cross(axes.v, normal) - ku);
    grad_v += grad.log_opacity * (cross(normal, axes.u) - kv);
  }

  const real3 su = grad_u * axes.scale;
  const real3 sv = grad_v * axes.scale;
  const real3x3 grad_rotation = {axes.row_u.x * su + axes.row_v.x * sv,
                                 axes.row_u.y * su + axes.row_v.y * sv,
                                 axes.row_u.z * su + axes.row_v.z * sv};
  const real3 grad_row_u = mul(axes.rotation, su);
  const real3 grad_row_v = mul(axes.rotation, sv);

  // Through the slopes, which set the centre and, unless held, the Jacobian.
  const real iz = axes.inverse_depth;
  const real2 slope = axes.slope;
  real2 grad_slope = {grad.centre.x * camera.fx, grad.centre.y * camera.fy};
  if (slope.x == axes.held.x) grad_slope.x -= camera.fx * iz * dot(grad_row_u, camera.rotation.z);
  if (slope.y == axes.held.y) grad_slope.y -= camera.fy * iz * dot(grad_row_v, camera.rotation.z);
  const real3 grad_point = {grad_slope.x * iz, grad_slope.y * iz,
                            -iz * (grad_slope.x * slope.x + grad_slope.y * slope.y +
                                   dot(grad_row_u, axes.row_u) + dot(grad_row_v, axes.row_v))};

  REAL(Geometry) grad_splat = {mul(grad_point, camera.rotation), grad_u * axes.u + grad_v * axes.v,
                               rotation_matrix_backward(splat.rotation, grad_rotation),
                               grad.log_opacity * sigmoid(-splat.opacity_logit)};
  return grad_splat;
}

FORMULA REAL(Geometry) project_backward(IN(Geometry) splat, IN(Pinhole) camera,
                                        IN(FootprintGradient) grad, bool antialiased) {
  return project_backward(splat, camera, screen_axes(splat, camera), grad, antialiased);
}

// The gradient of a small motion of the camera, which takes each point p in its frame to
// p + turn × p + shift.
GENERIC struct PoseGradient {
  real3 turn, shift;
};

// One splat's share, from what project_backward gave: moving the camera is moving every splat. It
// leaves out the change of view-dependent colour.
FORMULA REAL(PoseGradient) pose_backward(IN(Geometry) splat, IN(Pinhole) camera,
                                         IN(Geometry) grad) {
  const real3 axis = {splat.rotation.x, splat.rotation.y, splat.rotation.z};
  const real3 grad_axis = {grad.rotation.x, grad.rotation.y, grad.rotation.z};
  const real3 twist =
      real(0.5) * (splat.rotation.w * grad_axis - grad.rotation.w * axis + cross(axis, grad_axis));
  const real3 shift = mul(camera.rotation, grad.mean);
  REAL(PoseGradient) pose = {
      cross(camera_from_world(camera, splat.mean), shift) + mul(camera.rotation, twist), shift};
  return pose;
}

#include "math/shared_end.h"
#endif

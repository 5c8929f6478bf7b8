// What the rasteriser draws. Blending is linear in the splats' colours, so depth, alpha and normals
// are further layers from the same kernels, in which each splat has another colour.
#ifndef SPLAT_MATH_LAYERS_H
#define SPLAT_MATH_LAYERS_H

#include "math/blend.h"

#include "math/shared.h"

// With w the share that a splat has in a pixel. Only the colour has a background.
inline constexpr int kColourLayer = 0;
inline constexpr int kDepthLayer = 1;   // (Σ w · depth, Σ w, 0): the second is alpha.
inline constexpr int kNormalLayer = 2;  // Σ w · normal, in the camera's frame.
// (Σ w · distance, Σ w, Σ w · bulk). The distance is from the camera to the splat's plane.
inline constexpr int kPlaneLayer = 3;
inline constexpr int kLayerCount = 4;
inline constexpr int kCallerLayers = 3;  // The first so many can be read, and given a gradient.

// A splat's normal is its shortest axis, facing the camera. This is that axis, in its own frame.
FORMULA real3 own_normal(IN(Geometry) splat, IN(Pinhole) camera) {
  const real3 s = splat.log_scale;
  real3 axis = vec3(0, 0, 1);
  if (s.y <= s.z) axis = vec3(0, 1, 0);
  if (s.x <= lesser(s.y, s.z)) axis = vec3(1, 0, 0);
  const real3 seen = mul(camera.rotation, mul(rotation_matrix(splat.rotation), axis));
  return real(dot(seen, camera_from_world(camera, splat.mean)) > 0 ? -1 : 1) * axis;
}

// A splat's bulk is the sum of these. A flat splat has a normal that means something. But one plane
// is smoothest of all, so without the second, splats would swell into veils.
GENERIC struct Bulk {
  real thickness;  // Its shortest scale over the next.
  real size;       // The angle that its longest scale takes up, in fortieths of a radian.
  real3 shortest, next, longest;  // 1 for that axis.
};

FORMULA REAL(Bulk) bulk_of(real3 log_scale, real depth) {
  const real xy = real(log_scale.x > log_scale.y);
  const real xz = real(log_scale.x > log_scale.z);
  const real yz = real(log_scale.y > log_scale.z);
  const real3 rank = vec3(xy + xz, 1 - xy + yz, 2 - xz - yz);
  REAL(Bulk) bulk;
  bulk.shortest = vec3(real(rank.x == 0), real(rank.y == 0), real(rank.z == 0));
  bulk.next = vec3(real(rank.x == 1), real(rank.y == 1), real(rank.z == 1));
  bulk.longest = vec3(real(rank.x == 2), real(rank.y == 2), real(rank.z == 2));
  bulk.thickness = exp(dot(bulk.shortest - bulk.next, log_scale));
  bulk.size = 40 * exp(dot(bulk.longest, log_scale)) / depth;
  return bulk;
}

// For a layer other than the colour.
FORMULA real3 colour_in_layer(int layer, IN(Geometry) splat, IN(Pinhole) camera) {
  const real3 point = camera_from_world(camera, splat.mean);
  if (layer == kDepthLayer) return vec3(point.z, 1, 0);
  const real3 normal =
      mul(camera.rotation, mul(rotation_matrix(splat.rotation), own_normal(splat, camera)));
  if (layer == kPlaneLayer) {
    const REAL(Bulk) bulk = bulk_of(splat.log_scale, point.z);
    return vec3(-dot(normal, point), 1, bulk.thickness + bulk.size);
  }
  // A GPU takes a colour of exactly 0 for a clamped one, which passes no gradient.
  const real off_zero = real(2e-7);
  return normal + vec3(off_zero, off_zero, off_zero);
}

// What the layers other than the colour tell a splat.
GENERIC struct SurfaceGradient {
  REAL(Geometry) geometry;
  real2 centre;  // Of its footprint. `geometry` includes what follows from it.
};

FORMULA REAL(Geometry) sum_of(IN(Geometry) a, IN(Geometry) b) {
  const REAL(Quat) rotation = {a.rotation.w + b.rotation.w, a.rotation.x + b.rotation.x,
                               a.rotation.y + b.rotation.y, a.rotation.z + b.rotation.z};
  const REAL(Geometry) sum = {a.mean + b.mean, a.log_scale + b.log_scale, rotation,
                              a.opacity_logit + b.opacity_logit};
  return sum;
}

// Adds one layer's part, for a visible splat. For the colour, that leaves out SH.
FORMULA void layer_backward(int layer, IN(Geometry) splat, IN(Pinhole) camera, bool antialiased,
                            IN(BlendSums) sums, INOUT(REAL(SurfaceGradient)) total) {
  const REAL(FootprintGradient) footprint =
      fragment_alpha_backward(screen_axes(splat, camera).conic, sums);
  REAL(Geometry) own = {};
  const real3 point = camera_from_world(camera, splat.mean);
  if (layer == kDepthLayer) own.mean = sums.grad_colour.x * camera.rotation.z;
  if (layer == kNormalLayer || layer == kPlaneLayer) {
    const real3 axis = own_normal(splat, camera);
    real3 grad = sums.grad_colour;
    if (layer == kPlaneLayer) {
      const REAL(Bulk) bulk = bulk_of(splat.log_scale, point.z);
      own.log_scale =
          grad.z * (bulk.thickness * (bulk.shortest - bulk.next) + bulk.size * bulk.longest);
      own.mean = (-grad.x) * mul(rotation_matrix(splat.rotation), axis) -
                 (grad.z * bulk.size / point.z) * camera.rotation.z;
      grad = (-grad.x) * point;
    }
    grad = mul(grad, camera.rotation);
    const real3x3 grad_rotation = {grad.x * axis, grad.y * axis, grad.z * axis};
    own.rotation = rotation_matrix_backward(splat.rotation, grad_rotation);
  }
  total.geometry =
      sum_of(total.geometry, sum_of(own, project_backward(splat, camera, footprint, antialiased)));
  total.centre = vec2(total.centre.x + footprint.centre.x, total.centre.y + footprint.centre.y);
}

// A splat's part in the gradients that its parameters do not show.
GENERIC struct ScreenGradient {
  real2 centre;
  real3 turn;  // See PoseGradient.
};

// From the colour's sums, and what the other layers gave.
FORMULA REAL(ScreenGradient) screen_gradient(IN(Geometry) splat, IN(Pinhole) camera,
                                             bool antialiased, IN(BlendSums) sums,
                                             REAL(SurfaceGradient) total) {
  layer_backward(kColourLayer, splat, camera, antialiased, sums, total);
  const REAL(ScreenGradient) screen = {total.centre,
                                       pose_backward(splat, camera, total.geometry).turn};
  return screen;
}

// Sets of layers, image stages or loss terms have a bit for each member.
SPLAT_HOST_DEVICE uint32_t bit(int member) { return 1U << member; }
SPLAT_HOST_DEVICE bool has(uint32_t members, int member) { return (members & bit(member)) != 0; }

#include "math/shared_end.h"
#endif

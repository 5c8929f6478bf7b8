// A cost on splats that lie where a view is known to see through: before the surfaces that stereo
// found, or anywhere in its sky. Where photos are plain, nothing else keeps haze out of there.
#ifndef SPLAT_MATH_FREE_SPACE_H
#define SPLAT_MATH_FREE_SPACE_H

#include "math/projection.h"

#include "math/shared.h"

// A picture has this many cells each way. A cell's byte is how far it is free, as a level.
inline constexpr int kFreeCells = 32;

// Sixteen to a doubling, with 128 at the distance `unit`.
FORMULA real free_level(real distance_squared, real unit) {
  return 128 + real(11.541560327) * log(distance_squared / (unit * unit));
}

// A step tests one point of each splat, which its `draw` of three standard normals picks.
GENERIC struct FreeProbe {
  int cell;  // Negative outside the picture.
  real level;
};

FORMULA REAL(FreeProbe) free_probe(IN(Geometry) splat, IN(Pinhole) camera, real3 draw, real unit) {
  const real3 point = camera_from_world(
      camera, splat.mean + mul(rotation_matrix(splat.rotation), exp_each(splat.log_scale) * draw));
  const real x =
      (camera.fx * point.x / point.z + camera.cx) * real(kFreeCells) / real(camera.width);
  const real y =
      (camera.fy * point.y / point.z + camera.cy) * real(kFreeCells) / real(camera.height);
  REAL(FreeProbe) probe = {-1, free_level(dot(point, point), unit)};
  if (point.z > 0 && x >= 0 && y >= 0 && x < real(kFreeCells) && y < real(kFreeCells)) {
    probe.cell = CAST(int, y) * kFreeCells + CAST(int, x);
  }
  return probe;
}

// For a splat whose point was in free space. `cost` is that of all the pixels that it painted.
// Over many draws this is the gradient of the cost of its part there, for its opacity and size.
FORMULA void add_free_space_cost(IN(Geometry) splat, real3 draw, real cost,
                                 INOUT(REAL(Geometry)) grad) {
  grad.opacity_logit += cost * sigmoid(-splat.opacity_logit);
  grad.log_scale += cost * (draw * draw);
}

#include "math/shared_end.h"
#endif

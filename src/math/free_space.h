// A cost on splats that lie in a view's sky, below the dome. Plain sky has no parallax, so nothing
// else keeps haze out of there.
#ifndef SPLAT_MATH_FREE_SPACE_H
#define SPLAT_MATH_FREE_SPACE_H

#include "math/projection.h"

#include "math/shared.h"

// A picture has this many cells each way. A row of them is a word, with a bit for each free one.
inline constexpr int kFreeCells = 32;

// A step tests one point of each splat, which its `draw` of three standard normals picks. This
// gives its cell, counted in rows. It is negative outside the picture, or beyond `reach`.
FORMULA int probed_cell(IN(Geometry) splat, IN(Pinhole) camera, real3 draw, real reach) {
  const real3 point = camera_from_world(
      camera, splat.mean + mul(rotation_matrix(splat.rotation), exp_each(splat.log_scale) * draw));
  const real x =
      (camera.fx * point.x / point.z + camera.cx) * real(kFreeCells) / real(camera.width);
  const real y =
      (camera.fy * point.y / point.z + camera.cy) * real(kFreeCells) / real(camera.height);
  const bool framed =
      point.z > 0 && x >= 0 && y >= 0 && x < real(kFreeCells) && y < real(kFreeCells);
  return framed && dot(point, point) < reach * reach ? CAST(int, y) * kFreeCells + CAST(int, x)
                                                     : -1;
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

// What image stages and loss terms know of a pixel.
#ifndef SPLAT_MATH_PIXEL_H
#define SPLAT_MATH_PIXEL_H

#include "math/pinhole.h"

#include "math/shared.h"

GENERIC struct Pixel {
  real3 photo;  // Straight, from 0 to 1.
  real alpha;   // The photo's.
  real3 background;
  real3 backdrop;   // The background that shows through the photo.
  real3 saturated;  // 1 for each channel at which the photo is opaque and at its brightest, else 0.
  real2 offset;     // From the principal point, in halves of the picture's diagonal.
  bool ignored;     // By the mask.
  real3 ray;        // In the camera's frame, to a depth of 1.
  real2 spacing;    // From that ray to its neighbours.
};

// From the photo's bytes, of which data/marks.h tells how they carry a mask.
FORMULA REAL(Pixel) pixel_at(int x, int y, IN(Pinhole) camera, real3 bytes, real alpha_byte,
                             real3 background, bool masked) {
  const real unit = real(1.0 / 255);
  const real3 full =
      vec3(real(lesser(bytes.x, alpha_byte) == 255), real(lesser(bytes.y, alpha_byte) == 255),
           real(lesser(bytes.z, alpha_byte) == 255));
  const real width = real(camera.width);
  const real height = real(camera.height);
  const real scale = 2 / sqrt(width * width + height * height);
  const REAL(Pixel) pixel = {
      unit * bytes,
      unit * alpha_byte,
      background,
      ((255 - alpha_byte) * unit) * background,
      full,
      vec2(scale * (real(x) + real(0.5) - camera.cx), scale * (real(y) + real(0.5) - camera.cy)),
      masked && alpha_byte == 0 && bytes.x != 0,
      vec3((real(x) + real(0.5) - camera.cx) / camera.fx,
           (real(y) + real(0.5) - camera.cy) / camera.fy, 1),
      vec2(1 / camera.fx, 1 / camera.fy)};
  return pixel;
}

// A pixel of the layers in math/layers.h, or its gradient. Those that are not drawn are zero.
GENERIC struct Rendered {
  real3 colour;
  real depth;  // Times alpha.
  real alpha;
  real3 normal;
  real distance;  // This and the next two are the plane layer.
  real cover;
  real bulk;
};

FORMULA REAL(Rendered) rendered_of(real3 colour, real3 depth, real3 normal, real3 plane) {
  const REAL(Rendered) pixel = {colour, depth.x, depth.y, normal, plane.x, plane.y, plane.z};
  return pixel;
}
FORMULA real3 depth_layer_of(IN(Rendered) pixel) { return vec3(pixel.depth, pixel.alpha, 0); }
FORMULA real3 plane_layer_of(IN(Rendered) pixel) {
  return vec3(pixel.distance, pixel.cover, pixel.bulk);
}

// Whether it has a median depth.
FORMULA bool is_covered(IN(Rendered) pixel) { return pixel.cover > real(0.5); }

// At the edge of the picture, a missing neighbour is the pixel itself.
GENERIC struct Neighbourhood {
  REAL(Rendered) here, left, right, above, below;
};

#include "math/shared_end.h"
#endif

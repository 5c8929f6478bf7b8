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
      masked && alpha_byte == 0 && bytes.x != 0};
  return pixel;
}

// A pixel of the layers in math/layers.h, or its gradient. Those that are not drawn are zero.
GENERIC struct Rendered {
  real3 colour;
  real depth;  // Times alpha.
  real alpha;
  real3 normal;
};

// At the edge of the picture, a missing neighbour is the pixel itself.
GENERIC struct Neighbourhood {
  REAL(Rendered) here, left, right, above, below;
};

#include "math/shared_end.h"
#endif

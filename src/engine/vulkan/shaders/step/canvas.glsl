// The render and what goes with it, as planes of pixels, and the step's photo.
#ifndef STEP_CANVAS
#define STEP_CANVAS

#include "common/frame.glsl"

BUFFER(kCanvasSlot) Canvas { float canvas[]; };
BUFFER(kPhotoSlot) readonly Photos { uint photos[]; };

const uint kColourPlane = 0;    // Red, green and blue.
const uint kGradientPlane = 3;  // Of the summed loss, by colour.
const uint kTransmittancePlane = 6;
const uint kUsedPlane = 7;  // How far into its patch's contributors a pixel's last one is.

uint place_of(ivec2 pixel) { return uint(pixel.y * frame.width + pixel.x); }
#define CANVAS(plane, place) canvas[(plane) * pixel_count() + (place)]

vec3 load_rgb(uint plane, uint place) {
  return vec3(CANVAS(plane, place), CANVAS(plane + 1, place), CANVAS(plane + 2, place));
}

void store_rgb(uint plane, uint place, vec3 value) {
  UNROLL for (uint i = 0; i < 3; ++i) CANVAS(plane + i, place) = value[i];
}

vec4 photo_at(uint place) { return unpackUnorm4x8(photos[frame.photo + place]); }

// Exact where the pixel is transparent, so that plain background equals an empty render.
vec3 target_at(uint place) {
  vec4 photo = photo_at(place);
  return photo.a * photo.rgb + (1 - photo.a) * frame.background.rgb;
}

#endif

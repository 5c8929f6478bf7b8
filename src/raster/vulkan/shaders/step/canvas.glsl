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
#define CANVAS(plane, place) canvas[(kLayer * kLayerPlanes + (plane)) * pixel_count() + (place)]

vec3 layer_background() { return kLayer == kColourLayer ? frame.background.rgb : vec3(0); }

vec3 load_rgb(uint plane, uint place) {
  return vec3(CANVAS(plane, place), CANVAS(plane + 1, place), CANVAS(plane + 2, place));
}

void store_rgb(uint plane, uint place, vec3 value) {
  CANVAS(plane, place) = value.r;
  CANVAS(plane + 1, place) = value.g;
  CANVAS(plane + 2, place) = value.b;
}

// Exact where the pixel is transparent, so that plain background equals an empty render.
float target_at(uint place, uint channel) {
  uint photo = photos[frame.photo + place];
  // 2²³ + byte is exact, which avoids a slow conversion.
  vec2 bytes = uintBitsToFloat(uvec2(photo >> 8 * channel & 0xff, photo >> 24) | 0x4b000000u);
  precise vec2 values = (bytes - 8388608.0) * (1.0 / 255);
  return values.y * values.x + (1 - values.y) * frame.background[channel];
}
vec3 target_at(uint place) {
  return vec3(target_at(place, 0), target_at(place, 1), target_at(place, 2));
}

#endif

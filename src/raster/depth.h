// Depth and alpha, drawn as colours.
#pragma once

#include "camera/image.h"

namespace splat {

// The colour that a splat takes in a render of depth, which is drawn on black.
template <class T>
SPLAT_HOST_DEVICE Vec3<T> depth_colour(T depth) {
  return {depth, 1, 0};
}

inline DepthMap depth_map(const Image& render) {
  DepthMap map{{render.width, render.height}, {render.width, render.height}};
  for (size_t i = 0; i < render.pixels.size(); ++i) {
    const Vec3f sums = render.pixels[i];
    map.depth.pixels[i] = sums.y > 0 ? sums.x / sums.y : 0;
    map.alpha.pixels[i] = sums.y;
  }
  return map;
}

}  // namespace splat

// Masks as the training step reads them.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "data/dataset.h"

namespace splat {

// A transparent pixel has no use for its colour, so engines keep the mask there.
SPLAT_HOST_DEVICE Rgba8 marked(Rgba8 pixel, bool counts) {
  if (!counts) return {255, 0, 0, 0};
  return pixel.a == 0 ? Rgba8{} : pixel;
}

inline bool any_masked(std::span<const View> views) {
  return std::ranges::any_of(views, &View::masked);
}

// The pixels with their mask marked in the photo.
Pixels with_marks(const Pixels& pixels);

// The views with their masks marked in their photos. Unchanged if none has a mask.
std::vector<View> with_marks(std::span<const View> views);

}  // namespace splat

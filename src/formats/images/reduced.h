// Decodes a large photo at a smaller size, quickly.
#pragma once

#include <string_view>

#include "formats/images/image_io.h"

namespace splat {

// Position p in the photo is at p / factor in the reduced one. The factor is the same on both axes,
// so less than a pixel may be cut off at the right or the bottom.
struct Reduction {
  ImageSize full;
  ImageSize size;
  double factor = 1;
};

// To at most `side` on the longer side. A little less, if a JPEG can be decoded straight to that.
Reduction reduction_to(ImageSize full, int side);

// With its colours as they are stored. The photo must be of the size `reduction.full`.
Photo read_reduced(const fs::path& path, const Reduction& reduction);

// A JPEG comes at 1 / `divisor` of its size, rounded up, for a divisor of 1, 2, 4 or 8. Any other
// photo comes whole.
Photo read_photo_divided(const fs::path& path, Colours colours, int divisor);
Photo decode_jpeg_divided(std::string_view bytes, Colours colours, int divisor);

}  // namespace splat

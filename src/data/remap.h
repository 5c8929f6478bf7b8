#pragma once

#include "camera/image.h"
#include "data/facets.h"

namespace splat {

// Resamples photos taken through `lens` as `facet` would have seen them. Made once for a camera.
class Remap {
 public:
  Remap(const Lens& lens, const Facet& facet);

  static size_t bytes_for(const Facet& facet) {
    return sizeof(Vec2<float>) * facet.pinhole.size.width * facet.pinhole.size.height;
  }

  // Bilinear. The photo must be of the lens's size.
  [[nodiscard]] Photo apply(const Photo& photo) const;
  // A pixel counts only if all that it is mixed from do.
  [[nodiscard]] Mask apply(const Mask& mask) const;

 private:
  // Where each pixel comes from, with pixel centres at whole numbers.
  Raster<Vec2<float>> sources_;
};

}  // namespace splat

#pragma once

#include <string_view>
#include <vector>

#include "data/lens.h"

namespace splat {

// A pinhole view of a photo, or of a part of it. The photo covers every pixel.
struct Facet {
  Lens pinhole;
  Mat3<double> axes{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};  // This view's frame from the camera's.
  std::string_view side;                               // Empty for a photo's only view.
};

// One view for an ordinary lens. A fisheye or 360° lens too wide for one gets the covered parts of
// a cube's faces, at the resolution of the photo's centre. Empty for an impossible lens.
std::vector<Facet> facets_of(const Lens& lens);

}  // namespace splat

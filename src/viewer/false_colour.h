// Depth and error as pictures, on one ramp from dark to bright.
#pragma once

#include <array>

#include "data/dataset.h"

namespace splat::viewer {

struct FalseColour {
  Photo picture;
  std::array<float, 2> range;  // The values at the dark end and the bright one.
};

// Near is bright. The ramp is even in inverse depth, and spans all but the outliers.
FalseColour depth_picture(const DepthMap& map);

struct Comparison {
  FalseColour error;  // The mean absolute error of each pixel's channels.
  double psnr;
};

// Pixels that the view's mask ignores have no error.
Comparison compare(const Image& render, const View& view, Vec3f background);

}  // namespace splat::viewer

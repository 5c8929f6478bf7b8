// Measures how sharp a frame is, and how far the picture has moved.
#pragma once

#include "sfm/import/video/frame_format.h"

namespace splat::capture {

using Thumbnail = Raster<float>;

struct Look {
  double sharpness = 0;  // The energy of the Laplacian, for each pixel.
  Thumbnail thumbnail;
};

// Only keeps memory from one frame to the next.
class Judge {
 public:
  Look look_at(const RawFrame& frame);

 private:
  std::vector<uint8_t> narrowed_;
  std::vector<uint8_t> halved_;
};

// In about the width, or the height, of the picture.
double motion_between(const Thumbnail& before, const Thumbnail& after);

}  // namespace splat::capture

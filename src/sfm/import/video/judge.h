// Judges a video's frames, and chooses sharp ones that follow the camera's motion.
#pragma once

#include <cstdint>
#include <vector>

#include "camera/image.h"

namespace splat::capture {

// Takes square grey frames, one after another.
class Judge {
 public:
  // For a video with this many pixels on its shorter side.
  explicit Judge(int shorter_side);

  [[nodiscard]] int side() const { return side_; }
  [[nodiscard]] size_t count() const { return frames_.size(); }

  void add(const uint8_t* pixels);

  // Frame numbers, in order. `seconds` is the video's length, or 0.
  [[nodiscard]] std::vector<size_t> choose(double seconds) const;

 private:
  struct Frame {
    double sharpness = 0;  // The energy of the Laplacian.
    double travel = 0;     // Since the first frame, in about thumbnail pixels.
  };

  [[nodiscard]] double motion_to(const Raster<int>& next) const;
  [[nodiscard]] std::vector<size_t> sharpest_each(double step) const;

  int side_;
  Raster<int> previous_;
  std::vector<Frame> frames_;
};

}  // namespace splat::capture

// The perceptual distance of Zhang et al. 2018, version 0.1, over VGG-16.
#pragma once

#include <functional>
#include <vector>

#include "camera/image.h"
#include "formats/lpips_weights.h"

namespace splat {

class Lpips {
 public:
  static constexpr int kShortestSide = 16;  // Four halvings must leave a pixel.

  explicit Lpips(LpipsWeights weights);

  // Between pictures of one size with values from 0 to 1, which the network gets as -1 to 1. It
  // goes down them in bands, so its memory follows their width alone, and calls `poll` before each.
  // The number of threads does not change the result.
  [[nodiscard]] double distance(const Image& a, const Image& b,
                                const std::function<void()>& poll = {}) const;

 private:
  LpipsWeights weights_;  // With the filters in groups, as convolve_row() takes them.
};

}  // namespace splat

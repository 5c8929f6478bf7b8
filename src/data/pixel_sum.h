#pragma once

#include <bit>
#include <cstdint>

#include "camera/image.h"

namespace splat {

// A weighted mean of pixels, with weights that sum to 1. Colour is weighted by alpha too, so that
// what hides under transparent pixels leaves no fringe.
class PixelSum {
 public:
  void add(Rgba8 pixel, float weight) {
    // One lane for each channel. Red, green and blue are masked in place, not shifted down.
    const auto bits = std::bit_cast<int32_t>(pixel);
    const Ints channels = (bits & Ints{0xff, 0xff00, 0xff0000, 0}) | Ints{0, 0, 0, 1};
    sum_ += (weight * static_cast<float>(pixel.a)) * __builtin_convertvector(channels, Floats);
  }

  [[nodiscard]] Rgba8 pixel() const {
    const float alpha = sum_[3];
    if (alpha == 0) return {};
    const Floats mean = sum_ / Floats{alpha, alpha * 0x100, alpha * 0x10000, 1};
    const Ints rounded = __builtin_convertvector(mean + 0.5F, Ints);
    return {static_cast<uint8_t>(rounded[0]), static_cast<uint8_t>(rounded[1]),
            static_cast<uint8_t>(rounded[2]), static_cast<uint8_t>(rounded[3])};
  }

 private:
  using Ints = int32_t __attribute__((vector_size(16)));
  using Floats = float __attribute__((vector_size(16)));

  Floats sum_{};
};

}  // namespace splat

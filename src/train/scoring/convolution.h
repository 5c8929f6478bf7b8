// A 3×3 convolution and its ReLU, on the CPU's vectors.
#pragma once

namespace splat {

inline constexpr int kFilterGroup = 16;  // The filters that one call applies.
inline constexpr int kPixelGroup = 12;   // A row is worked on in whole groups of this many pixels.

// Pixels lie side by side, with their channels together.
struct ConvolutionRow {
  // The rows above, here and below, each from the pixel left of the first. They must reach one
  // pixel past the last group.
  const float* inputs[3];  // NOLINT(modernize-avoid-c-arrays)
  int input_channels;
  const float* weights;  // By row, column, input channel and filter.
  const float* biases;
  float* output;  // The first pixel's value for the first of these filters.
  int output_channels;
  int width;
};

void convolve_row(const ConvolutionRow& row);

}  // namespace splat

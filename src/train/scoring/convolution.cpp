// Highway compiles this file once for each instruction set.
#include "train/scoring/convolution.h"

#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/scoring/convolution.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// Only after that.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splat::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, kFilterGroup> kFilters;
constexpr int kLanes = hn::MaxLanes(kFilters);
constexpr int kVectors = kFilterGroup / kLanes;
// Twelve sums stay in registers.
constexpr int kPixels = kVectors > kPixelGroup ? 1 : kPixelGroup / kVectors;
constexpr int kSums = kPixels * kVectors;

void convolve(const ConvolutionRow& row) {
  const ptrdiff_t channels = row.input_channels;
  for (ptrdiff_t x = 0; x < row.width; x += kPixels) {
    hn::Vec<decltype(kFilters)> sums[kSums];
#pragma GCC unroll 16
    for (int i = 0; i < kSums; ++i)
      sums[i] = hn::LoadU(kFilters, row.biases + i % kVectors * kLanes);
    const float* weights = row.weights;
    for (const float* input : row.inputs) {
      // Three neighbours' channels are one run of values.
      const float* const end = input + (x + 3) * channels;
      for (input += x * channels; input < end; ++input, weights += kFilterGroup) {
#pragma GCC unroll 16
        for (int i = 0; i < kSums; ++i) {
          sums[i] = hn::MulAdd(hn::LoadU(kFilters, weights + i % kVectors * kLanes),
                               hn::Set(kFilters, input[i / kVectors * channels]), sums[i]);
        }
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSums; ++i) {
      hn::StoreU(hn::Max(sums[i], hn::Zero(kFilters)), kFilters,
                 row.output + (x + i / kVectors) * row.output_channels + i % kVectors * kLanes);
    }
  }
}

}  // namespace
}  // namespace splat::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splat {

HWY_EXPORT(convolve);

void convolve_row(const ConvolutionRow& row) { HWY_DYNAMIC_DISPATCH(convolve)(row); }

}  // namespace splat
#endif

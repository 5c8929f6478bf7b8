// SSIM at one pixel and channel, from local means under a Gaussian window with zero padding.
#pragma once

#include <array>
#include <cmath>

#include "math/host_device.h"

namespace splat {

inline constexpr int kMaxSsimWindow = 11;
inline constexpr double kSsimSigma = 1.5;

// The first `size` entries are the window's weights along one axis, and sum to 1.
template <class T>
std::array<T, kMaxSsimWindow> ssim_window(int size) {
  const auto bell = [&](int i) {
    const int distance = i - size / 2;
    return std::exp(-distance * distance / (2 * kSsimSigma * kSsimSigma));
  };
  double total = 0;
  for (int i = 0; i < size; ++i) total += bell(i);
  std::array<T, kMaxSsimWindow> weights{};
  for (int i = 0; i < size; ++i) weights[i] = static_cast<T>(bell(i) / total);
  return weights;
}

// Window means of the render x and the photo y. The variances appear only as a sum, so four do.
template <class T>
struct SsimMeans {
  T x, y, squares, xy;  // squares: the mean of x² + y².
};

// SSIM and its derivatives by the means that depend on the render. The render's gradient is
// blur(by_x) + 2x · blur(by_squares) + y · blur(by_xy).
template <class T>
struct SsimTerms {
  T value, by_x, by_squares, by_xy;
};

template <class T>
SPLAT_HOST_DEVICE SsimTerms<T> ssim_terms(const SsimMeans<T>& m) {
  const T c1 = T(0.01 * 0.01);
  const T c2 = T(0.03 * 0.03);
  const T mean_squares = m.x * m.x + m.y * m.y;
  const T luminance = 2 * m.x * m.y + c1;
  const T contrast = 2 * (m.xy - m.x * m.y) + c2;
  const T luminance_norm = mean_squares + c1;
  const T contrast_norm = m.squares - mean_squares + c2;
  const T scale = 1 / (luminance_norm * contrast_norm);
  const T value = luminance * contrast * scale;
  return {
      value,
      2 * scale * (m.y * (contrast - luminance) + m.x * value * (luminance_norm - contrast_norm)),
      -value * luminance_norm * scale, 2 * luminance * scale};
}

}  // namespace splat

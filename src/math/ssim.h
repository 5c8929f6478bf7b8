// SSIM at one pixel and channel, from local means under a Gaussian window with zero padding.
#ifndef SPLAT_MATH_SSIM_H
#define SPLAT_MATH_SSIM_H

#include "math/shared.h"

inline constexpr int kMaxSsimWindow = 11;
inline constexpr double kSsimSigma = 1.5;

#ifdef __cplusplus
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
#endif

// Window means of the render x and the photo y. The variances appear only as a sum, so four do.
GENERIC struct SsimMeans {
  real x, y, squares, xy;  // squares: the mean of x² + y².
};

// SSIM and its derivatives by the means that depend on the render.
GENERIC struct SsimTerms {
  real value, by_x, by_squares, by_xy;
};

FORMULA REAL(SsimTerms) ssim_terms(IN(SsimMeans) m) {
  const real c1 = real(0.01 * 0.01);
  const real c2 = real(0.03 * 0.03);
  const real mean_squares = m.x * m.x + m.y * m.y;
  const real luminance = 2 * m.x * m.y + c1;
  const real contrast = 2 * (m.xy - m.x * m.y) + c2;
  const real luminance_norm = mean_squares + c1;
  const real contrast_norm = m.squares - mean_squares + c2;
  const real scale = 1 / (luminance_norm * contrast_norm);
  const real value = luminance * contrast * scale;
  REAL(SsimTerms) terms = {
      value,
      2 * scale * (m.y * (contrast - luminance) + m.x * value * (luminance_norm - contrast_norm)),
      -value * luminance_norm * scale, 2 * luminance * scale};
  return terms;
}

// The gradient of the render's value x, from by_x, by_squares and by_xy under the window.
FORMULA real ssim_backward(real3 blurred, real x, real y) {
  return blurred.x + 2 * x * blurred.y + y * blurred.z;
}

#include "math/shared_end.h"
#endif

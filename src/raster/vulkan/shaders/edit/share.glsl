// shared_out of math/density.h, in single precision.
#include "math/density.h"

// ln(1 - x) and 1 - exp(x), accurate near zero.
float log_complement(float x) {
  if (x > 0.25) return log(1 - x);
  float z = x / (2 - x);
  float zz = z * z;
  return -2 * z * (1 + zz * (1.0 / 3 + zz * (1.0 / 5 + zz / 7)));
}
float complement_exp(float x) {
  if (x < -0.25) return 1 - exp(x);
  return -x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6)))));
}

// The paper's alternating sum cancels too much for single precision. It equals the integral of the
// family's alpha along a line, 1 - (1 - shared · exp(-x²))^n, over √π.
Geometry shared_out(Geometry splat, uint family_size) {
  float n = float(min(family_size, kMostSharers));
  float opacity = clamp(sigmoid(splat.opacity_logit), 1e-6, 1 - 1e-7);
  float log_clear =
      opacity < 0.5 ? log_complement(opacity) : log(max(sigmoid(-splat.opacity_logit), 1e-7));
  float each = complement_exp(log_clear / n);
  const float kStep = 0.125;
  float sum = 0.5 * opacity;
  for (float x = kStep; x < 5; x += kStep) {
    sum += complement_exp(n * log_complement(each * exp(-x * x)));
  }
  splat.log_scale += log(opacity * sqrt(3.141592653589793) / (2 * kStep * sum));
  splat.opacity_logit =
      each > kMinSharedOpacity ? log(each) - log_clear / n : logit(kMinSharedOpacity);
  return splat;
}

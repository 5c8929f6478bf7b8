// What one step does to one splat: regularisers, Adam, then position noise.
#pragma once

#include <cstdint>

#include "math/projection.h"
#include "math/random.h"

namespace splat {

// Adam's constants at one step, with the bias corrections worked out.
template <class T>
struct Adam {
  T beta1, beta2, epsilon;
  T first_correction;   // 1 / (1 - beta1^step)
  T second_correction;  // 1 / sqrt(1 - beta2^step)

  // Steps count from 1.
  static Adam at_step(double beta1, double beta2, double epsilon, uint32_t step) {
    return {static_cast<T>(beta1), static_cast<T>(beta2), static_cast<T>(epsilon),
            static_cast<T>(1 / (1 - std::pow(beta1, step))),
            static_cast<T>(1 / std::sqrt(1 - std::pow(beta2, step)))};
  }
  SPLAT_HOST_DEVICE void accumulate(T gradient, T& first, T& second) const {
    first = beta1 * first + (1 - beta1) * gradient;
    second = beta2 * second + (1 - beta2) * gradient * gradient;
  }
  // The parameter moves by -rate times this.
  [[nodiscard]] SPLAT_HOST_DEVICE T direction(T first, T second) const {
    return first * first_correction / (std::sqrt(second) * second_correction + epsilon);
  }
};

// Adds the gradient of opacity_weight · opacity + scale_weight · mean(scale).
template <class T>
SPLAT_HOST_DEVICE void add_regularisers(const Geometry<T>& splat, T opacity_weight, T scale_weight,
                                        Geometry<T>& grad) {
  const T opacity = sigmoid(splat.opacity_logit);
  grad.opacity_logit += opacity_weight * opacity * (1 - opacity);
  grad.log_scale += (scale_weight / 3) * exp_each(splat.log_scale);
}

// The exploration move of MCMC (Kheradmand et al. 2024): covariance times a normal draw, for nearly
// transparent splats only. It is added to the mean.
template <class T>
SPLAT_HOST_DEVICE Vec3<T> position_noise(const Geometry<T>& splat, T amount, Random random) {
  const T gate = sigmoid(100 * (T(0.005) - sigmoid(splat.opacity_logit)));
  const Mat3<T> rotation = rotation_matrix(splat.rotation);
  const Vec3<T> scale = exp_each(splat.log_scale);
  return (amount * gate) * (rotation * (scale * scale * (random.normal3().as<T>() * rotation)));
}

}  // namespace splat

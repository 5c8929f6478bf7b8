// What one step does to one splat: regularisers, Adam, then position noise.
#ifndef SPLAT_MATH_UPDATE_H
#define SPLAT_MATH_UPDATE_H

#include "math/projection.h"
#include "math/random.h"

#include "math/shared.h"

// Adam's constants at one step, with the bias corrections worked out.
GENERIC struct Adam {
  real beta1, beta2, epsilon;
  real first_correction;   // 1 / (1 - beta1^step)
  real second_correction;  // 1 / sqrt(1 - beta2^step)

#ifdef __cplusplus
  // Steps count from 1.
  static Adam at_step(double beta1, double beta2, double epsilon, uint32_t step) {
    return {static_cast<real>(beta1), static_cast<real>(beta2), static_cast<real>(epsilon),
            static_cast<real>(1 / (1 - pow(beta1, step))),
            static_cast<real>(1 / sqrt(1 - pow(beta2, step)))};
  }
#endif
};

FORMULA void adam_accumulate(IN(Adam) adam, real gradient, INOUT(real) first, INOUT(real) second) {
  first = adam.beta1 * first + (1 - adam.beta1) * gradient;
  second = adam.beta2 * second + (1 - adam.beta2) * gradient * gradient;
}

// The parameter moves by -rate times this.
FORMULA real adam_direction(IN(Adam) adam, real first, real second) {
  return first * adam.first_correction / (sqrt(second) * adam.second_correction + adam.epsilon);
}

// Adds the gradient of opacity_weight · opacity + scale_weight · mean(scale).
FORMULA void add_regularisers(IN(Geometry) splat, real opacity_weight, real scale_weight,
                              INOUT(REAL(Geometry)) grad) {
  const real opacity = sigmoid(splat.opacity_logit);
  grad.opacity_logit += opacity_weight * opacity * (1 - opacity);
  grad.log_scale += (scale_weight / 3) * exp_each(splat.log_scale);
}

// The exploration move of MCMC (Kheradmand et al. 2024): covariance times a normal draw, for nearly
// transparent splats only. It is added to the mean.
FORMULA real3 position_noise(IN(Geometry) splat, real amount, Random random) {
  const real gate = sigmoid(100 * (real(0.005) - sigmoid(splat.opacity_logit)));
  const real3x3 rotation = rotation_matrix(splat.rotation);
  const real3 scale = exp_each(splat.log_scale);
  const Vec3f draw = normal3_of(random);
  return (amount * gate) *
         mul(rotation, scale * scale * mul(vec3(draw.x, draw.y, draw.z), rotation));
}

#include "math/shared_end.h"
#endif

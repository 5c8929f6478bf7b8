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
  real lookahead;          // See looking_ahead.

#ifdef __cplusplus
  // Steps count from 1.
  static Adam at_step(double beta1, double beta2, double epsilon, uint32_t step) {
    return {static_cast<real>(beta1),
            static_cast<real>(beta2),
            static_cast<real>(epsilon),
            static_cast<real>(1 / (1 - pow(beta1, step))),
            static_cast<real>(1 / sqrt(1 - pow(beta2, step))),
            0};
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

// What stands in for the first moment: with a share of the newest gradient, as in Nesterov's
// method.
FORMULA real looking_ahead(IN(Adam) adam, real gradient, real first) {
  return first + adam.lookahead * (gradient - first);
}

// Higher SH bands without moments of their own move by -rate times their gradient times this. The
// arguments are the constant band's, of the same channel, after adam_accumulate. Every band's basis
// has the same mean square as that one's, so this is about 1 over the RMS of their gradients. With
// no first moment to soften it, an outlier is cut to five times the RMS.
FORMULA real shared_band_scale(IN(Adam) adam, real gradient, real second) {
  return 1 / greater(sqrt(second) * adam.second_correction + adam.epsilon,
                     real(0.2) * greater(gradient, -gradient));
}

FORMULA real3 shared_band_scale(IN(Adam) adam, real3 gradient, real3 second) {
  return vec3(shared_band_scale(adam, gradient.x, second.x),
              shared_band_scale(adam, gradient.y, second.y),
              shared_band_scale(adam, gradient.z, second.z));
}

// A position's rate over its rate at `unit` from the camera, so that far splats move by as many
// pixels as near ones. A unit of zero leaves all alike.
FORMULA real distance_factor(real3 offset, float unit) {
  if (unit == 0) return real(1);
  return clamped(sqrt(dot(offset, offset)) * real(1 / unit), real(0.05), real(50));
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

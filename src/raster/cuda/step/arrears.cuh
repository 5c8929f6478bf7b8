// The steps that a splat's higher SH bands have missed, for `optimizer = lazy`.
//
// With no gradient, Adam's moments only decay, and a value drifts by first / sqrt(second) times a
// sum that is the same for all. So any number of such steps can be made at once. Until then,
// projection adds the drift to what it reads. All are settled at the end of each run of steps.
// Only epsilon is treated differently: it decays with sqrt(second) over the missed steps.
#pragma once

#include <span>

#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {

struct Arrears {
  uint16_t* stepped;  // For each splat: how many of the plan's steps its bands have made.
  float* drifts;      // For each number of steps made: that sum, over the rest of the plan.
};

// The missed steps as one.
class CatchUp {
 public:
  CatchUp() = default;
  __device__ CatchUp(const Arrears& arrears, const Adam<float>& adam, uint32_t splat,
                     uint32_t until)
      : epsilon_(adam.epsilon / adam.second_correction) {
    const uint32_t from = arrears.stepped[splat];
    if (from == until) return;
    const auto missed = static_cast<float>(until - from);
    first_decay_ = exp2f(missed * log2f(adam.beta1));
    second_decay_ = exp2f(missed * log2f(adam.beta2));
    drift_ =
        arrears.drifts[from] - exp2f(missed * log2f(drift_decay(adam))) * arrears.drifts[until];
  }

  [[nodiscard]] __device__ bool is_due() const { return first_decay_ != 1; }

  // What a value with these moments has yet to move by.
  [[nodiscard]] __device__ float drift(float first, float second) const {
    return -drift_ * first * approximate_reciprocal(approximate_sqrt(second) + epsilon_);
  }
  __device__ void decay(float& first, float& second) const {
    first *= first_decay_;
    second *= second_decay_;
  }

  // Of first / sqrt(second), in a step.
  static SPLAT_HOST_DEVICE float drift_decay(const Adam<float>& adam) {
    return adam.beta1 / sqrtf(adam.beta2);
  }

 private:
  float epsilon_ = 0;
  float first_decay_ = 1, second_decay_ = 1, drift_ = 0;
};

// Null pointers unless the step defers bands.
Arrears arrears_of(Pipeline& pipeline);
// Before and after a run of steps with one SH degree.
void open_arrears(Pipeline& pipeline, std::span<const Frame> plan);
void settle_arrears(Pipeline& pipeline, const Frame& frame);

}  // namespace splat::cuda

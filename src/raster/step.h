// What a caller tells an engine about a run and about each of its steps.
#pragma once

#include <array>
#include <cstdint>

#include "camera/camera.h"
#include "config/choices.h"
#include "math/free_space.h"
#include "math/losses/sum.h"
#include "math/random.h"
#include "math/totals.h"
#include "math/update.h"

namespace splat {

// loss = l1 · mean|error| + l2 · mean(error²) + ssim · (1 - SSIM), on the unclamped render.
struct Loss {
  float l1 = 0.8F;
  float l2 = 0;
  float ssim = 0.2F;  // Zero skips the SSIM work.
  int window = 11;    // 7 or 11.
};

// What stays the same from step to step.
struct Objective {
  Vec3f background{0, 0, 0};
  Loss loss;
  Updated updated = Updated::all;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-15;
  double lookahead = 0;
  BandMoments bands = BandMoments::own;
  uint32_t adam_origin = 0;  // The step after which the moments began at zero. Steps come later.
  // Weights of the mean opacity and the mean scale over all splats. They act on updated splats,
  // and appear neither in the reported loss nor in Engine::gradients.
  float opacity_regulariser = 0;
  float scale_regulariser = 0;
  float free_space_weight = 0;     // Likewise. See math/free_space.h.
  bool random_background = false;  // Each step draws its own, so that no splat can pass for it.
  uint32_t stages = 0;             // The set of image stages that steps run.
  TermWeights terms{};
  bool has_extra_loss = false;  // So that there is room for any layer that it may read.
  bool poses = false;           // Whether steps give the gradient of their camera's pose.
  bool distrusts = false;       // Whether steps weigh their photo as math/trust.h says.
};

template <class To, class From>
Geometry<To> converted(const Geometry<From>& splat) {
  return {splat.mean.template as<To>(), splat.log_scale.template as<To>(),
          splat.rotation.template as<To>(), static_cast<To>(splat.opacity_logit)};
}

// How a photo differs from the model's look, and from the pose that it came with.
struct Correction {
  StageValues<float> stages{};  // Their parameters.
  Vec3f turn{}, shift{};        // See Pinhole::moved.
};

inline Camera corrected(const Camera& camera, const Correction& correction) {
  return camera.moved(correction.turn.as<double>(), correction.shift.as<double>());
}

struct LearningRates {
  float means = 0;
  float log_scales = 0;
  float rotations = 0;
  float opacity_logits = 0;
  float sh_constant = 0;
  float sh_rest = 0;
  float means_unit = 0;  // Of distance_factor.
};

// The cells in which a view is known to be empty, and how far. See math/free_space.h.
struct FreeSpace {
  float reach = 0;
  std::array<uint32_t, kFreeCells> rows{};

  template <class T>
  [[nodiscard]] SPLAT_HOST_DEVICE bool holds(const Geometry<T>& splat, const Pinhole<T>& camera,
                                             Vec3<T> draw) const {
    const int cell = probed_cell(splat, camera, draw, T{reach});
    return cell >= 0 && has(rows[cell / kFreeCells], cell % kFreeCells);
  }
};

struct Step {
  uint32_t number = 1;  // From 1; sets Adam's bias correction.
  int view = 0;
  int sh_degree = 0;  // Higher bands are neither drawn nor updated. At most the model's degree.
  LearningRates rates;
  float noise = 0;       // The `amount` of position_noise, drawn from random.at(splat).
  bool observe = false;  // Whether to add to each visible splat's statistics.
  float nearest = 0;     // The depth of the nearest things that the view is known to show.
  Random random{};       // Differs from step to step.
  Correction correction{};
  const FreeSpace* free = nullptr;  // The view's, if it has any.
  uint32_t idle_terms = 0;          // The set of the objective's terms that this step goes without.
};

// What a step's splats pay for each pixel that they paint from free space, and its draw.
struct FreeSpaceTest {
  float cost = 0;
  Vec3f draw{};
};

inline FreeSpaceTest free_space_test(const Objective& objective, const Step& step, int width,
                                     int height) {
  if (step.free == nullptr) return {};
  return {objective.free_space_weight / (static_cast<float>(width) * static_cast<float>(height)),
          step.random.at(~uint64_t{1}).normal3()};
}

template <class T>
Adam<T> adam_at(const Objective& objective, const Step& step) {
  Adam<T> adam = Adam<T>::at_step(objective.beta1, objective.beta2, objective.epsilon,
                                  step.number - objective.adam_origin);
  adam.lookahead = static_cast<T>(objective.lookahead);
  return adam;
}

inline Vec3f background_at(const Objective& objective, const Step& step) {
  if (!objective.random_background) return objective.background;
  const Random random = step.random.at(~uint64_t{0});  // Splats take the lower numbers.
  return {random.at(0).uniform(), random.at(1).uniform(), random.at(2).uniform()};
}

// What a step says about its Correction. Each part is zero unless the Objective asks for it.
struct Feedback {
  Vec3d photo{}, render{};       // Mean colours, after the image stages and without the background.
  StageValues<double> stages{};  // The gradients of their parameters.
  PoseGradient<double> pose{};
};

// `ssim` is 0 when the loss has no such term.
struct LossValue {
  double total = 0;
  double l1 = 0;
  double l2 = 0;
  double ssim = 0;
  Feedback feedback{};
};

// From the means over pixels and channels.
inline LossValue weigh(const Loss& loss, double l1, double l2, double ssim) {
  if (loss.ssim == 0) return {loss.l1 * l1 + loss.l2 * l2, l1, l2, 0};
  return {loss.l1 * l1 + loss.l2 * l2 + loss.ssim * (1 - ssim), l1, l2, ssim};
}

// From a GPU's totals for that camera.
inline LossValue loss_of(const std::array<double, kTotalCount>& totals, const Loss& loss,
                         const Camera& camera) {
  const auto mean = [&](int first, double count) {
    return (1 / count) * Vec3d{totals[first], totals[first + 1], totals[first + 2]};
  };
  const double pixels = static_cast<double>(camera.width) * camera.height;
  const Vec3d means = mean(kLossTotals, 3 * pixels);
  LossValue value = weigh(loss, means.x, means.y, 1 - means.z);
  value.total += mean(kTermTotals, 3 * pixels).x;
  value.feedback = {.photo = mean(kPhotoTotals, pixels),
                    .render = mean(kRenderTotals, pixels),
                    .pose = {mean(kTurnTotals, 3 * pixels), mean(kShiftTotals, 3 * pixels)}};
  for (int i = 0; i < kImageStageCount; ++i) {
    value.feedback.stages.of[i] = mean(kStageTotals + 3 * i, 3 * pixels);
  }
  return value;
}

}  // namespace splat

#include "raster/vulkan/frames.h"

#include <algorithm>

#include "math/ssim.h"
#include "math/update.h"

namespace splat::vulkan {
namespace {

static_assert(static_cast<int>(Updated::all) == 0 && static_cast<int>(Updated::painted) == 2);

uint32_t flag(bool value) { return value ? 1 : 0; }

}  // namespace

Frame frame_of(const Camera& camera, const Objective& objective, const Step& step, uint32_t splats,
               bool antialiased) {
  const Pinhole<float> lens = camera.as<float>();
  const uint32_t across = divide_up(camera.width, kTileSize);
  const auto w = ssim_window<float>(objective.loss.window);
  const LearningRates& r = step.rates;
  const auto adam =
      Adam<float>::at_step(objective.beta1, objective.beta2, objective.epsilon, step.number);
  const float share = 1 / static_cast<float>(std::max(splats, 1U));
  return {.row_x = vec4_of(lens.rotation.x, lens.translation.x),
          .row_y = vec4_of(lens.rotation.y, lens.translation.y),
          .row_z = vec4_of(lens.rotation.z, lens.translation.z),
          .lens = {lens.fx, lens.fy, lens.cx, lens.cy},
          .eye = vec4_of(camera.position().as<float>()),
          .background = vec4_of(background_at(objective, step)),
          .gain = vec4_of(step.correction.gain),
          .window = {{w[0], w[1], w[2], w[3]}, {w[4], w[5], w[6], w[7]}, {w[8], w[9], w[10]}},
          .core_rates = {{r.means, r.means, r.means, r.opacity_logits},
                         {r.log_scales, r.log_scales, r.log_scales, r.sh_constant},
                         {r.rotations, r.rotations, r.rotations, r.rotations},
                         {r.sh_constant, r.sh_constant}},
          .random = words_of(step.random),
          .width = camera.width,
          .height = camera.height,
          .tiles_across = across,
          .tiles = across * divide_up(camera.height, kTileSize),
          .splats = splats,
          .sh_degree = static_cast<uint32_t>(step.sh_degree),
          .updated = static_cast<uint32_t>(objective.updated),
          .antialiased = flag(antialiased),
          .exposure = flag(objective.exposure),
          .observe = flag(step.observe),
          .l1 = objective.loss.l1,
          .l2 = objective.loss.l2,
          .ssim = objective.loss.ssim,
          .opacity_weight = share * objective.opacity_regulariser,
          .scale_weight = share * objective.scale_regulariser,
          .band_rate = r.sh_rest,
          .noise = step.noise,
          .nearest = step.nearest,
          .beta1 = adam.beta1,
          .beta2 = adam.beta2,
          .epsilon = adam.epsilon,
          .first_correction = adam.first_correction,
          .second_correction = adam.second_correction};
}

LossValue loss_of(const Outcome& outcome, const Frame& frame) {
  const auto total = [&](uint32_t i) { return outcome.wholes[i] + outcome.fractions[i] * 0x1p-32; };
  const auto mean = [&](uint32_t first, double count) {
    return (1 / count) * Vec3d{total(first), total(first + 1), total(first + 2)};
  };
  const double pixels = static_cast<double>(frame.width) * frame.height;
  const Vec3d terms = mean(kLossTotals, 3 * pixels);
  LossValue loss = weigh({frame.l1, frame.l2, frame.ssim}, terms.x, terms.y, 1 - terms.z);
  loss.feedback = {mean(kPhotoTotals, pixels),
                   mean(kRenderTotals, pixels),
                   {mean(kTurnTotals, 3 * pixels), mean(kShiftTotals, 3 * pixels)}};
  return loss;
}

}  // namespace splat::vulkan

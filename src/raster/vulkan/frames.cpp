#include "raster/vulkan/frames.h"

#include <algorithm>
#include <cstring>

#include "math/ssim.h"
#include "math/update.h"

namespace splat::vulkan {
namespace {

static_assert(static_cast<int>(Updated::all) == 0 && static_cast<int>(Updated::painted) == 2);

uint32_t flag(bool value) { return value ? 1 : 0; }

}  // namespace

Frame frame_of(const Job& job, const Task& task, uint32_t splats, bool antialiased) {
  const auto& [camera, background, step] = task;
  const Objective& objective = job.objective;
  const Pinhole<float> lens = camera.as<float>();
  const uint32_t across = divide_up(camera.width, kTileSize);
  const auto w = ssim_window<float>(objective.loss.window);
  const LearningRates& r = step.rates;
  const auto adam = adam_at<float>(objective, step);
  const float share = 1 / static_cast<float>(std::max(splats, 1U));
  Frame frame{.row_x = vec4_of(lens.rotation.x, lens.translation.x),
              .row_y = vec4_of(lens.rotation.y, lens.translation.y),
              .row_z = vec4_of(lens.rotation.z, lens.translation.z),
              .lens = {lens.fx, lens.fy, lens.cx, lens.cy},
              .eye = vec4_of(camera.position().as<float>()),
              .background = vec4_of(background),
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
              .masked = flag(job.recipe.masked),
              .observe = flag(step.observe),
              .counts_visible = flag(job.profile != nullptr),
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
              .second_correction = adam.second_correction,
              .lookahead = adam.lookahead,
              .means_unit = r.means_unit};
  for (int i = 0; i < kImageStageCount; ++i)
    frame.stages[i] = vec4_of(step.correction.stages.of[i]);
  for (int i = 0; i < kTermCount; ++i) frame.terms[i].x = objective.terms.of[i];
  if (step.free != nullptr) {
    const FreeSpaceTest test = free_space_test(objective, step, camera.width, camera.height);
    frame.free_test = vec4_of(test.draw, test.cost);
    frame.free_reach = step.free->reach;
    std::memcpy(frame.free_rows, step.free->rows.data(), sizeof(frame.free_rows));
  }
  return frame;
}

Outcome outcome_of(const Totals& totals, const Job& job, const Task& task) {
  std::array<double, kTotalCount> sums{};
  for (int i = 0; i < kTotalCount; ++i) sums[i] = totals.wholes[i] + totals.fractions[i] * 0x1p-32;
  return {loss_of(sums, job.objective.loss, task.camera), totals.pairs, totals.visible};
}

}  // namespace splat::vulkan

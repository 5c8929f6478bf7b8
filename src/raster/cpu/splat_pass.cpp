#include "raster/cpu/splat_pass.h"

#include <limits>
#include <numeric>

#include "raster/cpu/kernels.h"
#include "raster/depth.h"
#include "raster/host/huge_pages.h"
#include "splat/error.h"

namespace splat::cpu {

void SplatPass::project(const Splats& splats, const Camera& camera, int sh_degree) {
  projection_.camera = camera.as<float>();
  projection_.sh_degree = sh_degree;
  projection_.visible.resize(splats.size());
  make_scratch(projection_.spots, divide_up<size_t>(splats.size(), kLineFloats) * kLineFloats);
  std::vector<double> most_pairs(batch_count(splats.size()));
  run_batches(splats.size(), [&](Batch batch) {
    most_pairs[batch.index] = kernels().project(splats, batch, projection_);
  });
  if (std::reduce(most_pairs.begin(), most_pairs.end()) > std::numeric_limits<int32_t>::max()) {
    throw Error("the splats cover too many tiles; use a smaller image or fewer splats");
  }
}

void SplatPass::colour_by_depth() {
  for (Spot<float>& spot : projection_.spots) spot.colour = depth_colour(spot.depth);
}

PoseGradient<double> SplatPass::pose_gradient(const Splats& splats) const {
  std::vector<PoseGradient<double>> parts(batch_count(splats.size()));
  run_batches(splats.size(), [&](Batch batch) {
    parts[batch.index] = kernels().pose_gradient({splats, projection_, sums_}, batch);
  });
  PoseGradient<double> total{};
  for (const PoseGradient<double>& part : parts) {
    total.turn += part.turn;
    total.shift += part.shift;
  }
  return total;
}

Splats SplatPass::gradients(const Splats& splats) const {
  Splats out(splats.size(), splats.sh_degree);
  run_batches(splats.size(),
              [&](Batch batch) { kernels().gradients({splats, projection_, sums_}, batch, out); });
  return out;
}

void SplatPass::update(TrainingState& state, const Step& step, const Objective& objective) const {
  const Descent descent{
      step, objective,
      Adam<float>::at_step(objective.beta1, objective.beta2, objective.epsilon, step.number),
      arithmetic_};
  run_batches(state.splats.size(), [&](Batch batch) {
    kernels().update({state.splats, projection_, sums_}, descent, batch, state);
  });
}

}  // namespace splat::cpu

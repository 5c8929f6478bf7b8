#include "raster/cpu/splat_pass.h"

#include <bit>
#include <limits>
#include <numeric>

#include "raster/cpu/kernels.h"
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

std::optional<BlendSums<float>> SplatPass::sums_of(size_t splat) const {
  std::array<float, sizeof(BlendSums<float>) / sizeof(float)> total{};
  bool painted = false;
  for (size_t pair = sums_.first[splat]; pair < sums_.first[splat + 1]; ++pair) {
    if (sums_.owners[pair] == PairSums::kNobody) continue;
    painted = true;
    for (size_t k = 0; k < total.size(); ++k) total[k] += sums_.lines[pair].values[k];
  }
  return painted ? std::optional(std::bit_cast<BlendSums<float>>(total)) : std::nullopt;
}

PoseGradient<double> SplatPass::pose_gradient(const Splats& splats, Surface surface) const {
  std::vector<PoseGradient<double>> parts(batch_count(splats.size()));
  run_batches(splats.size(), [&](Batch batch) {
    parts[batch.index] = kernels().pose_gradient({splats, projection_, sums_, surface}, batch);
  });
  PoseGradient<double> total{};
  for (const PoseGradient<double>& part : parts) {
    total.turn += part.turn;
    total.shift += part.shift;
  }
  return total;
}

Splats SplatPass::gradients(const Splats& splats, Surface surface) const {
  Splats out(splats.size(), splats.sh_degree);
  run_batches(splats.size(), [&](Batch batch) {
    kernels().gradients({splats, projection_, sums_, surface}, batch, out);
  });
  return out;
}

void SplatPass::update(TrainingState& state, Surface surface, const Step& step,
                       const Objective& objective) const {
  const Descent descent{
      step, objective,
      Adam<float>::at_step(objective.beta1, objective.beta2, objective.epsilon, step.number),
      arithmetic_};
  run_batches(state.splats.size(), [&](Batch batch) {
    kernels().update({state.splats, projection_, sums_, surface}, descent, batch, state);
  });
}

}  // namespace splat::cpu

#include "raster/cpu/loss.h"

#include <vector>

#include "raster/cpu/kernels.h"
#include "raster/host/huge_pages.h"

namespace splat::cpu {

LossValue patchwise_loss(const LossInput& input, Image& gradient) {
  const Image& render = input.render;
  reshape(gradient, render.width, render.height);
  std::vector<LossSums> patches(static_cast<size_t>(divide_up(render.width, kPatchSize)) *
                                divide_up(render.height, kPatchSize));
  run_tasks(patches.size(), [&](size_t i) {
    patches[i] = kernels().loss(input, square_of(render, kPatchSize, i), gradient);
  });
  LossSums total;
  for (const LossSums& patch : patches) {
    total = {total.l1 + patch.l1, total.l2 + patch.l2, total.dissimilarity + patch.dissimilarity};
  }
  const double values = 3 * static_cast<double>(render.pixels.size());
  return weigh(input.loss, total.l1 / values, total.l2 / values, 1 - total.dissimilarity / values);
}

}  // namespace splat::cpu

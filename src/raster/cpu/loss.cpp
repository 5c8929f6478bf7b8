#include "raster/cpu/loss.h"

#include <vector>

#include "base/errors.h"
#include "raster/cpu/kernels.h"
#include "raster/host/huge_pages.h"

namespace splat {

LossValue loss_and_gradient(const Image& render, const Photo& photo, Vec3f background,
                            const Loss& loss, Image* gradient) {
  using namespace cpu;
  if (photo.width != render.width || photo.height != render.height) {
    throw work_error("cannot compare a {}x{} render with a {}x{} photo", render.width,
                     render.height, photo.width, photo.height);
  }
  Image unwanted;
  Image& out = gradient != nullptr ? *gradient : unwanted;
  reshape(out, render.width, render.height);
  std::vector<LossSums> patches(static_cast<size_t>(divide_up(render.width, kPatchSize)) *
                                divide_up(render.height, kPatchSize));
  run_tasks(patches.size(), [&](size_t i) {
    patches[i] =
        kernels().loss({render, photo, background, loss}, square_of(render, kPatchSize, i), out);
  });
  LossSums total;
  for (const LossSums& patch : patches) {
    total = {total.l1 + patch.l1, total.l2 + patch.l2, total.dissimilarity + patch.dissimilarity};
  }
  const double values = 3 * static_cast<double>(render.pixels.size());
  return weigh(loss, total.l1 / values, total.l2 / values, 1 - total.dissimilarity / values);
}

}  // namespace splat

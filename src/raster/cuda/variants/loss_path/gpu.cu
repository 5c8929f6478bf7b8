// The loss stays on the GPU. With an SSIM term, the option `ssim` decides how.
#include "raster/cuda/step/loss.cuh"

namespace splat::cuda {
namespace {

__global__ void pointwise_loss(Context context, Canvas canvas) {
  const Channel channel(context.frame(), canvas);
  const auto [x, y] = own_pixel();
  LossShare share;
  if (channel.contains(x, y))
    channel.gradient(x, y) = share.add_error(channel.at(x, y), context.frame().objective.loss);
  share.commit(context);
}

void loss_on_gpu(Pipeline& pipeline) {
  if (pipeline.recipe.ssim_window != 0) {
    pipeline.run("ssim");
  } else {
    pipeline.launch(pointwise_loss, pixel_grid(pipeline.limits), pipeline.canvas());
  }
}

const Registration<StageCode> kLossPathGpu{"loss_path", "gpu", loss_on_gpu};

}  // namespace
}  // namespace splat::cuda

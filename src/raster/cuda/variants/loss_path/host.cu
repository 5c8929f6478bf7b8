// The render goes to the host, which sends back the loss and its gradient.
#include "raster/cpu/loss.h"
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void loss_on_host(Pipeline& pipeline) {
  Queue& queue = pipeline.queue;
  Control control{};
  queue.download(&control, pipeline.control.get(), 1);
  const Frame& frame = control.frame;
  Photo photo(frame.camera.width, frame.camera.height);
  queue.download(photo.pixels.data(), frame.photo, photo.pixels.size());

  Image render(photo.width, photo.height);
  read_layer(pipeline, frame, kColourLayer, &render.pixels.data()->x);
  Image gradient;
  const Loss& loss = frame.objective.loss;
  const LossValue value =
      loss_and_gradient(render, photo, frame.objective.background, loss, &gradient);

  const Canvas canvas = pipeline.canvas();
  const double values = 3.0 * photo.width * photo.height;
  std::vector<float> planes(3 * canvas.plane);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      const Vec3f summed = static_cast<float>(values) * gradient.at(x, y);
      planes[frame.pixel(x, y)] = summed.x;
      planes[canvas.plane + frame.pixel(x, y)] = summed.y;
      planes[2 * canvas.plane + frame.pixel(x, y)] = summed.z;
    }
  }
  const auto units = [&](double mean) {
    return static_cast<Word64>(std::llround(mean * values / kLossUnit));
  };
  control.outcome.sums[kLossTotals] = units(value.l1);
  control.outcome.sums[kLossTotals + 1] = units(value.l2);
  control.outcome.sums[kLossTotals + 2] = units(1 - value.ssim);
  queue.upload(canvas.gradient, planes.data(), planes.size());
  queue.upload(&pipeline.control->outcome, &control.outcome, 1);
}

const Registration<StageCode> kLossPathHost{"loss_path", "host", loss_on_host};

}  // namespace
}  // namespace splat::cuda

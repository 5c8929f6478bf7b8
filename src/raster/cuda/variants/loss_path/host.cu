// The render goes to the host, which sends back the loss and its gradient.
#include "raster/cuda/step/pipeline.cuh"
#include "raster/host/loss.h"

namespace splat::cuda {
namespace {

void loss_on_host(Pipeline& pipeline) {
  Queue& queue = pipeline.queue;
  Control control{};
  queue.download(&control, pipeline.control.get(), 1);
  const Frame& frame = control.frame;
  Photo photo(frame.camera.width, frame.camera.height);
  queue.download(photo.pixels.data(), frame.photo, photo.pixels.size());

  Image gradient;
  const Loss& loss = frame.objective.loss;
  const LossValue value = loss_and_gradient(read_render(pipeline, frame), photo,
                                            frame.objective.background, loss, &gradient);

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
  control.outcome.l1 = units(value.l1);
  control.outcome.l2 = units(value.l2);
  control.outcome.dissimilarity = units(1 - value.ssim);
  queue.upload(canvas.gradient, planes.data(), planes.size());
  queue.upload(&pipeline.control->outcome, &control.outcome, 1);
}

const Registration<StageCode> kLossPathHost{"loss_path", "host", loss_on_host};

}  // namespace
}  // namespace splat::cuda

#include "train/evaluate.h"

#include <oneapi/tbb/parallel_pipeline.h>

#include <cmath>

#include "engine/host/loss.h"

namespace splat {

double psnr_of(double mean_squared_error) {
  return -10 * std::log10(greater(mean_squared_error, 1e-10));
}

Scores evaluate(Engine& engine, std::span<const View> views, Vec3f background) {
  constexpr size_t kRendersInFlight = 16;
  struct Rendered {
    size_t view = 0;
    Image image;
  };
  Scores scores{.views = std::vector<ViewScore>(views.size())};
  size_t next = 0;
  const auto render = [&](tbb::flow_control& flow) -> Rendered {
    if (next == views.size()) {
      flow.stop();
      return {};
    }
    const size_t view = next++;
    return {view, engine.render(views[view].camera, background)};
  };
  const auto score = [&](Rendered rendered) {
    for (Vec3f& pixel : rendered.image.pixels) {
      pixel = {clamped(pixel.x, 0.0F, 1.0F), clamped(pixel.y, 0.0F, 1.0F),
               clamped(pixel.z, 0.0F, 1.0F)};
    }
    const View& view = views[rendered.view];
    const LossValue loss = loss_and_gradient(rendered.image, *view.photo, background, {}, nullptr);
    scores.views[rendered.view] = {view.name, psnr_of(loss.l2), loss.ssim};
  };
  tbb::parallel_pipeline(
      kRendersInFlight,
      tbb::make_filter<void, Rendered>(tbb::filter_mode::serial_in_order, render) &
          tbb::make_filter<Rendered, void>(tbb::filter_mode::parallel, score));
  for (const ViewScore& view : scores.views) {
    scores.psnr += view.psnr / static_cast<double>(views.size());
    scores.ssim += view.ssim / static_cast<double>(views.size());
  }
  return scores;
}

}  // namespace splat

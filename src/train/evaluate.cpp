#include "train/evaluate.h"

#include <cmath>

#include "engine/host/loss.h"
#include "train/render_each.h"

namespace splat {

double psnr_of(double mean_squared_error) {
  return -10 * std::log10(greater(mean_squared_error, 1e-10));
}

Scores evaluate(Engine& engine, std::span<const View> views, Vec3f background) {
  Scores scores{.views = std::vector<ViewScore>(views.size())};
  render_each(engine, views, background, [&](size_t i, Image& image) {
    for (Vec3f& pixel : image.pixels) {
      pixel = {clamped(pixel.x, 0.0F, 1.0F), clamped(pixel.y, 0.0F, 1.0F),
               clamped(pixel.z, 0.0F, 1.0F)};
    }
    const LossValue loss = loss_and_gradient(image, *views[i].photo, background, {}, nullptr);
    scores.views[i] = {views[i].name, psnr_of(loss.l2), loss.ssim};
  });
  for (const ViewScore& view : scores.views) {
    scores.psnr += view.psnr / static_cast<double>(views.size());
    scores.ssim += view.ssim / static_cast<double>(views.size());
  }
  return scores;
}

}  // namespace splat

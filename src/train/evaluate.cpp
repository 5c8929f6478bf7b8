#include "train/evaluate.h"

#include <cmath>

#include "base/errors.h"
#include "data/marks.h"
#include "raster/cpu/loss.h"
#include "train/render_each.h"

namespace splat {
namespace {

// Ignored pixels are blanked in both pictures, and left out of the means.
ViewScore score(Image& render, const View& view, Vec3f background) {
  double counted = 1;
  const auto [photo, mask] = view.masked() ? with_marks(view.pixels()) : view.pixels();
  if (mask) {
    const std::vector<uint8_t>& counts = mask->pixels;
    for (size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] == 0) render.pixels[i] = background;
    }
    counted -=
        static_cast<double>(std::ranges::count(counts, 0)) / static_cast<double>(counts.size());
    if (counted == 0) throw work_error("the mask of view '{}' leaves nothing to score", view.name);
  }
  const LossValue loss = loss_and_gradient(render, *photo, background, {}, nullptr);
  return {view.name, psnr_of(loss.l2 / counted), mask ? 1 - (1 - loss.ssim) / counted : loss.ssim};
}

}  // namespace

double psnr_of(double mean_squared_error) {
  return -10 * std::log10(greater(mean_squared_error, 1e-10));
}

Scores evaluate(Engine& engine, std::span<const View> views, Vec3f background,
                const std::function<void(size_t)>& starting) {
  Scores scores{.views = std::vector<ViewScore>(views.size())};
  render_each(
      engine, views, background,
      [&](size_t i, Image& image) {
        for (Vec3f& pixel : image.pixels) {
          pixel = {clamped(pixel.x, 0.0F, 1.0F), clamped(pixel.y, 0.0F, 1.0F),
                   clamped(pixel.z, 0.0F, 1.0F)};
        }
        scores.views[i] = score(image, views[i], background);
      },
      starting);
  for (const ViewScore& view : scores.views) {
    scores.psnr += view.psnr / static_cast<double>(views.size());
    scores.ssim += view.ssim / static_cast<double>(views.size());
  }
  return scores;
}

}  // namespace splat

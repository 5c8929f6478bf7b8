#include "raster/reference/direct_loss.h"

#include <algorithm>

#include "math/ssim.h"

namespace splat::reference {
namespace {

using Channel = double Vec3d::*;

struct Window {
  int radius;
  std::array<double, kMaxSsimWindow> weights;
  int width, height;

  // Calls visit(x, y, weight) for the pixels of the image under the window at (centre_x, centre_y).
  template <class Visit>
  void around(int centre_x, int centre_y, const Visit& visit) const {
    for (int y = std::max(centre_y - radius, 0); y < std::min(centre_y + radius + 1, height); ++y) {
      for (int x = std::max(centre_x - radius, 0); x < std::min(centre_x + radius + 1, width);
           ++x) {
        visit(x, y, weights[x - centre_x + radius] * weights[y - centre_y + radius]);
      }
    }
  }
};

// The sum of one channel's SSIM. Adds `factor` times its gradient to `gradient`.
double ssim_sum(const Raster<Vec3d>& render, const Raster<Vec3d>& target, Channel channel,
                const Window& window, double factor, Raster<Vec3d>& gradient) {
  double sum = 0;
  for (int row = 0; row < render.height; ++row) {
    for (int column = 0; column < render.width; ++column) {
      SsimMeans<double> means{};
      window.around(column, row, [&](int x, int y, double weight) {
        const double a = render.at(x, y).*channel;
        const double b = target.at(x, y).*channel;
        means.x += weight * a;
        means.y += weight * b;
        means.squares += weight * (a * a + b * b);
        means.xy += weight * a * b;
      });
      const SsimTerms<double> terms = ssim_terms(means);
      sum += terms.value;
      window.around(column, row, [&](int x, int y, double weight) {
        gradient.at(x, y).*channel +=
            factor * weight *
            ssim_backward({terms.by_x, terms.by_squares, terms.by_xy}, render.at(x, y).*channel,
                          target.at(x, y).*channel);
      });
    }
  }
  return sum;
}

}  // namespace

LossAndGradient direct_loss(const Raster<Vec3d>& render, const Raster<Vec3d>& target,
                            const Loss& loss) {
  const double values = 3.0 * render.width * render.height;
  const Window window{loss.window / 2, ssim_window<double>(loss.window), render.width,
                      render.height};
  Raster<Vec3d> gradient(render.width, render.height);
  double l1 = 0;
  double l2 = 0;
  double ssim = 0;
  for (const Channel channel : {&Vec3d::x, &Vec3d::y, &Vec3d::z}) {
    for (size_t i = 0; i < render.pixels.size(); ++i) {
      const double error = render.pixels[i].*channel - target.pixels[i].*channel;
      const double sign = error == 0 ? 0 : std::copysign(1.0, error);
      l1 += std::abs(error);
      l2 += error * error;
      gradient.pixels[i].*channel = (loss.l1 * sign + loss.l2 * 2 * error) / values;
    }
    if (loss.ssim != 0) {
      ssim += ssim_sum(render, target, channel, window, -loss.ssim / values, gradient);
    }
  }
  return {weigh(loss, l1 / values, l2 / values, ssim / values), gradient};
}

}  // namespace splat::reference

#include "train/evaluate.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "base/errors.h"
#include "base/ranges.h"
#include "data/marks.h"
#include "raster/cpu/loss.h"
#include "train/render_each.h"
#include "train/scoring/lpips.h"

namespace splat {
namespace {

Vec3f displayable(Vec3f colour) {
  return {clamped(colour.x, 0.0F, 1.0F), clamped(colour.y, 0.0F, 1.0F),
          clamped(colour.z, 0.0F, 1.0F)};
}

// A photo to score against. Ignored pixels are blanked in both pictures, and left out of the means.
class Truth {
 public:
  Truth(const View& view, Vec3f background)
      : pixels_(view.masked() ? with_marks(view.pixels()) : view.pixels()),
        background_(background),
        count_(static_cast<double>(view.pixel_count())) {
    if (pixels_.mask) count_ -= static_cast<double>(std::ranges::count(pixels_.mask->pixels, 0));
    if (count_ == 0) throw work_error("the mask of view '{}' leaves nothing to score", view.name);
  }

  // Clamps and blanks it, as the other functions expect.
  void prepare(Image& render) const {
    for (size_t i = 0; i < render.pixels.size(); ++i) {
      render.pixels[i] = counts(i) ? displayable(render.pixels[i]) : background_;
    }
  }

  [[nodiscard]] Figures figures_of(const Image& render) const {
    const LossValue loss = loss_and_gradient(render, *pixels_.photo, background_, {}, nullptr);
    const double psnr = psnr_of(loss.l2 / share());
    return {psnr, pixels_.mask ? 1 - (1 - loss.ssim) / share() : loss.ssim, psnr,
            corrected_psnr(render)};
  }

  [[nodiscard]] double psnr_with(const Image& render, Vec3f gain, Vec3f offset) const {
    double squares = 0;
    for_each_pair(render, [&](Vec3f drawn, Vec3f seen) {
      const Vec3f error = displayable(gain * drawn + offset) - seen;
      squares += dot(error, error);
    });
    return psnr_of(squares / (3 * count_));
  }

  [[nodiscard]] double lpips_of(const Image& render, const Lpips& network,
                                const std::function<void()>& poll) const {
    Image photo(render.width, render.height);
    for (size_t i = 0; i < photo.pixels.size(); ++i) photo.pixels[i] = at(i);
    return network.distance(render, photo, poll) / share();
  }

 private:
  [[nodiscard]] bool counts(size_t i) const {
    return !pixels_.mask || pixels_.mask->pixels[i] != 0;
  }
  [[nodiscard]] Vec3f at(size_t i) const {
    return composite(pixels_.photo->pixels[i], background_);
  }
  [[nodiscard]] double share() const {
    return count_ / static_cast<double>(pixels_.photo->pixels.size());
  }

  template <class Visit>
  void for_each_pair(const Image& render, const Visit& visit) const {
    for (size_t i = 0; i < render.pixels.size(); ++i) {
      if (counts(i)) visit(render.pixels[i], at(i));
    }
  }

  // Fits photo = gain · render + offset in each channel, by least squares.
  [[nodiscard]] double corrected_psnr(const Image& render) const {
    Vec3d x{};
    Vec3d y{};
    Vec3d xx{};
    Vec3d xy{};
    for_each_pair(render, [&](Vec3f drawn, Vec3f seen) {
      x += drawn.as<double>();
      y += seen.as<double>();
      xx += drawn.as<double>() * drawn.as<double>();
      xy += drawn.as<double>() * seen.as<double>();
    });
    constexpr double kFlat = 1e-9;  // A variance under which the render is of one colour.
    Vec3d gain{};
    for (const auto channel : {&Vec3d::x, &Vec3d::y, &Vec3d::z}) {
      const double mean = x.*channel / count_;
      const double spread = xx.*channel - mean * (x.*channel);
      if (spread > kFlat * count_) gain.*channel = (xy.*channel - mean * (y.*channel)) / spread;
    }
    return psnr_with(render, gain.as<float>(), ((1 / count_) * (y - gain * x)).as<float>());
  }

  Pixels pixels_;
  Vec3f background_;
  double count_;  // Of the pixels that are not ignored.
};

}  // namespace

double psnr_of(double mean_squared_error) {
  return -10 * std::log10(greater(mean_squared_error, 1e-10));
}

Scores evaluate(Engine& engine, std::span<const View> views, Vec3f background,
                const Response& response, const std::function<void(size_t)>& starting,
                const std::function<void(size_t, const Image&)>& rendered) {
  const DrawView draw = [&](size_t i, Raster<float>* alpha) {
    if (starting) starting(i);
    if (alpha != nullptr) *alpha = engine.render_depth(views[i].camera).alpha;
    return engine.render(views[i].camera, background);
  };
  return evaluate(draw, views, background, response, rendered);
}

Scores evaluate(const DrawView& draw, std::span<const View> views, Vec3f background,
                const Response& response,
                const std::function<void(size_t, const Image&)>& rendered) {
  const auto predictions = mapped(views, [&](const View& view) { return response.predict(view); });
  std::vector<Raster<float>> alphas(views.size());
  Scores scores{.views = std::vector<ViewScore>(views.size())};
  const auto render_view = [&](size_t i) {
    return draw(i, predictions[i].stages != 0 && background != Vec3f{} ? &alphas[i] : nullptr);
  };
  const auto score = [&](size_t i, Image& render) {
    if (rendered) rendered(i, render);
    const Truth truth(views[i], background);
    std::optional<double> predicted;
    if (predictions[i].stages != 0) {
      const Raster<float> alpha = std::move(alphas[i]);
      predicted = truth.psnr_with(
          predictions[i].recorded(render, views[i].camera, background, alpha), {1, 1, 1}, {});
    }
    truth.prepare(render);
    scores.views[i] = {truth.figures_of(render), views[i].name};
    if (predicted) scores.views[i].psnr_predicted = *predicted;
  };
  render_each(views, render_view, score);
  if (views.empty()) return scores;

  for (const auto figure :
       {&Figures::psnr, &Figures::ssim, &Figures::psnr_predicted, &Figures::psnr_corrected}) {
    for (const ViewScore& view : scores.views)
      scores.*figure += view.*figure / static_cast<double>(views.size());
  }
  scores.worst = std::ranges::min(scores.views, {}, &ViewScore::psnr);
  std::set<std::string_view> predictors;
  for (const Prediction& prediction : predictions) predictors.insert(prediction.predictor);
  scores.predictor = fmt::to_string(fmt::join(predictors, ", "));
  return scores;
}

double evaluate_lpips(Engine& engine, const View& view, Vec3f background, const Lpips& network,
                      const std::function<void()>& poll) {
  const Truth truth(view, background);
  Image render = engine.render(view.camera, background);
  truth.prepare(render);
  return truth.lpips_of(render, network, poll);
}

}  // namespace splat

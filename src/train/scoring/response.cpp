#include "train/scoring/response.h"

#include <algorithm>

#include "base/parallel.h"
#include "data/capture.h"
#include "train/stage_fits.h"

namespace splat {

int gain_stage() {
  const std::vector<ImageStage> stages = image_stages(Settings());
  return static_cast<int>(std::ranges::find(stages, Scope::gain, &ImageStage::scope) -
                          stages.begin());
}

Image Prediction::recorded(const Image& render, const Camera& camera, Vec3f background,
                           const Raster<float>& alpha) const {
  constexpr size_t kRowsAtOnce = 16;
  const Pinhole<float> lens = camera.as<float>();
  Image seen(render.width, render.height);
  parallel_each(render.height, kRowsAtOnce, [&](size_t row) {
    const auto y = static_cast<int>(row);
    for (int x = 0; x < render.width; ++x) {
      const float cover = alpha.pixels.empty() ? 255 : 255 * alpha.at(x, y);
      const Pixel<float> at = pixel_at(x, y, lens, Vec3f{}, cover, background, false);
      seen.at(x, y) = stages_forward(stages, values, render.at(x, y), at);
    }
  });
  return seen;
}

Prediction shared_stages(const std::map<std::string, Vec3f>& shared) {
  Prediction prediction;
  for (int i = 0; const ImageStage& stage : image_stages(Settings())) {
    const auto found = shared.find(std::string(stage.name));
    if (stage.scope == Scope::shared && found != shared.end()) {
      prediction.stages |= bit(i);
      prediction.values.of[i] = found->second;
    }
    ++i;
  }
  return prediction;
}

Response::Response(const Dataset& dataset, std::span<const std::optional<RefinedView>> fitted,
                   const std::map<std::string, Vec3f>& shared)
    : shared_(shared_stages(shared)) {
  const auto has_gain = [](const auto& view) { return view && view->gain != Vec3f{1, 1, 1}; };
  if (std::ranges::none_of(fitted, has_gain)) return;

  if (dataset.capture) {
    for (const Shot& shot : dataset.capture->shots) {
      if (shot.log_exposure) log_exposures_[shot.id] = *shot.log_exposure;
    }
  }
  std::vector<KnownGain> known;
  for (size_t i = 0, photo = 0; i < fitted.size(); ++i) {
    const View& view = dataset.train[i];
    if (!view.shares_photo) ++photo;
    if (const std::optional<RefinedView>& fit = fitted[i]) {
      known.push_back({{view.name, fit->camera, log_exposure_of(view)}, fit->gain, photo});
      trained_[{view.id, view.name}] = fit->gain;
    }
  }
  gains_ = GainPredictor(std::move(known));
}

std::optional<double> Response::log_exposure_of(const View& view) const {
  const auto found = log_exposures_.find(view.id);
  return found == log_exposures_.end() ? std::nullopt : std::optional(found->second);
}

Prediction Response::predict(const View& view) const {
  Prediction prediction = shared_;
  if (trained_.empty()) return prediction;
  const auto own = trained_.find({view.id, view.name});
  const auto [gain, rule] = own != trained_.end()
                                ? GainPredictor::Result{own->second, "trained"}
                                : gains_.predict({view.name, view.camera, log_exposure_of(view)});
  prediction.predictor = rule;
  if (gain == Vec3f{1, 1, 1}) return prediction;
  prediction.stages |= bit(gain_stage());
  prediction.values.of[gain_stage()] = gain;
  return prediction;
}

}  // namespace splat

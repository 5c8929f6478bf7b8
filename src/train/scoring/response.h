// What the camera would have made of a render: the image stages, for a view that was not trained
// on. Nothing here reads a photo's pixels.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "data/dataset.h"
#include "math/stages/chain.h"
#include "train/scoring/gain_predictor.h"

namespace splat {

// A training view as it was fitted.
struct RefinedView {
  std::string name;
  Camera camera;
  Vec3f gain;
};

// The number of the image stage that is a photo's gain.
int gain_stage();

struct Prediction {
  uint32_t stages = 0;  // The set of those that run.
  StageValues<float> values{};
  std::string_view predictor = "none";

  // The stages leave alone the background that shows through. The render's `alpha` says where that
  // is; over black it may be empty.
  [[nodiscard]] Image recorded(const Image& render, const Camera& camera, Vec3f background,
                               const Raster<float>& alpha) const;
};

// Those that all photos share, from their parameters as StageFits gives them.
Prediction shared_stages(const std::map<std::string, Vec3f>& shared);

class Response {
 public:
  Response() = default;  // It changes nothing.
  // `fitted` is empty, or has a place for each training view. `shared` is as StageFits gives it.
  Response(const Dataset& dataset, std::span<const std::optional<RefinedView>> fitted,
           const std::map<std::string, Vec3f>& shared);

  // A training view keeps the gain that it was fitted with.
  [[nodiscard]] Prediction predict(const View& view) const;

 private:
  [[nodiscard]] std::optional<double> log_exposure_of(const View& view) const;

  Prediction shared_;
  std::map<PhotoId, double> log_exposures_;
  std::map<std::pair<PhotoId, std::string>, Vec3f> trained_;  // Empty if no gains were trained.
  GainPredictor gains_;
};

}  // namespace splat

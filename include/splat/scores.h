// How near a model's renders come to photos. docs/scores.md defines each figure.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace splat::v1 {

struct Figures {
  double psnr = 0, ssim = 0;      // Of the model as it is exported.
  double psnr_predicted = 0;      // With the camera's response, predicted without the photo.
  double psnr_corrected = 0;      // With a gain and an offset that are fitted to the photo.
  std::optional<double> lpips{};  // If it was asked for.
};

struct ViewScore : Figures {
  std::string name{};
};

// The figures are means over the views.
struct Scores : Figures {
  std::vector<ViewScore> views{};
  ViewScore worst{};  // By `psnr`.
  // What the views' gains came from: "none", "exif", "order", "pose" or "trained". Views that
  // differ give several, with commas between.
  std::string predictor = "none";
  // The same from poses that were fitted to the photos, if that was asked for.
  std::shared_ptr<const Scores> aligned{};
};

}  // namespace splat::v1

// Each photo's exposure and pose, fitted beside the splats.
//
// A step's correction depends on earlier steps' feedback only through its own view and through
// `centre`. So steps can run in any batches that end where `is_due` says and repeat no view.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "formats/checkpoint.h"
#include "train/layout.h"
#include "train/schedule.h"

namespace splat {

class Corrections {
 public:
  // `fits` is empty for a new run. The other arguments must outlive this.
  Corrections(const Settings& settings, const Dataset& dataset, const Layout& layout,
              std::vector<ViewFit> fits);

  [[nodiscard]] const std::vector<ViewFit>& fits() const { return fits_; }
  [[nodiscard]] Correction of(size_t view) const;
  void learn(size_t view, const Feedback& feedback, const Moment& moment);

  [[nodiscard]] bool is_due(const Moment& moment) const;
  // Takes out what all corrections share, so that the model keeps the photos' average look and
  // stays in the dataset's frame.
  void centre();

 private:
  void learn_pose(size_t view, const PoseGradient<double>& gradient, double progress);
  void centre_poses();

  const Settings::Refine& refine_;
  std::span<const View> views_;
  const Layout& layout_;
  std::vector<std::optional<Vec3f>> exposures_;  // Only the views that have none learn a gain.
  std::vector<ViewFit> fits_;
};

}  // namespace splat

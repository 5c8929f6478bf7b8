// Each photo's exposure and pose, and the other image stages, fitted beside the splats.
//
// A step's correction depends on earlier steps' feedback only through its own view and through
// steps that were due. So steps can run in any batches that end where `is_due` says and, if
// `is_by_photo`, repeat no view.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "formats/checkpoint.h"
#include "train/layout.h"
#include "train/stage_fits.h"

namespace splat {

// Moves the fit's pose by about `radians`, for a subject at `depth`. Its visits count this one.
void step_pose(ViewFit& fit, const PoseGradient<double>& gradient, double depth, double radians);

class Corrections {
 public:
  // `resume` is null for a new run. The other arguments must outlive this.
  Corrections(const Settings& settings, const Dataset& dataset, const Layout& layout,
              const Checkpoint* resume);

  [[nodiscard]] const std::vector<ViewFit>& fits() const { return fits_; }
  [[nodiscard]] const StageFits& stages() const { return stages_; }
  [[nodiscard]] Correction of(size_t view) const;
  void learn(size_t view, const Feedback& feedback, const Moment& moment);

  [[nodiscard]] bool is_due(const Moment& moment) const;
  [[nodiscard]] bool is_by_photo() const { return !fits_.empty() || stages_.is_by_photo(); }

 private:
  [[nodiscard]] bool ends_pass(const Moment& moment) const;
  // Takes out what all corrections share, so that the model keeps the photos' average look and
  // stays in the dataset's frame.
  void centre();
  void learn_pose(size_t view, const PoseGradient<double>& gradient, double progress);
  void centre_poses();

  const Settings::Refine& refine_;
  std::span<const View> views_;
  const Layout& layout_;
  std::vector<std::optional<Vec3f>> exposures_;  // Only the views that have none learn a gain.
  std::vector<ViewFit> fits_;
  StageFits stages_;
};

}  // namespace splat

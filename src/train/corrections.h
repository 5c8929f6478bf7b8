// Each photo's exposure and pose, and the other image stages, fitted beside the splats.
//
// What is on `auto` is fitted only on evidence, since fitting what needs none costs time and
// detail. The dataset's points tell whether exposure varies. Poses, and exposure without points,
// are tried early in the run, and put back unless the photos turn out to differ.
//
// A step's correction depends on earlier steps' feedback only through its own view and through
// steps that were due. So steps can run in any batches that end where `is_due` says and, if
// `is_by_photo`, repeat no view.
#pragma once

#include <span>
#include <vector>

#include "formats/checkpoint.h"
#include "train/exposures.h"
#include "train/scoring/response.h"
#include "train/stage_fits.h"

namespace splat {

class Corrections {
 public:
  // `resume` is null for a new run, and `start` is its last step. The settings, the dataset and the
  // layout must outlive this.
  Corrections(const Settings& settings, const Dataset& dataset, const Layout& layout,
              const Exposures& exposures, const Checkpoint* resume, const Moment& start);

  // Applies these, as a Part has them, in place of fitting any. Nothing may be on or on trial.
  void hold(std::span<const Vec3f> gains, const std::map<std::string, Vec3f>& shared);
  // For a model that may grow no backdrop. Until it covers the photos, their exposures and the
  // vignetting would make up for the gaps, and the model would keep the error.
  void wait_for_cover();

  // Empty unless exposures or poses are being fitted.
  [[nodiscard]] const std::vector<ViewFit>& fits() const { return fits_; }
  [[nodiscard]] const StageFits& stages() const { return stages_; }
  [[nodiscard]] Correction of(size_t view) const;
  // Asks for the stages, the feedback and the distrust that are needed, and gives whether that is a
  // change. They change only in steps that are due.
  bool steer(Objective& objective) const;
  void learn(size_t view, const Feedback& feedback, const Moment& moment);

  [[nodiscard]] bool is_due(const Moment& moment) const;
  [[nodiscard]] bool is_by_photo() const { return !fits_.empty() || stages_.is_by_photo(); }

 private:
  [[nodiscard]] bool ends_pass(const Moment& moment) const;
  [[nodiscard]] bool ends_trial(const Moment& moment) const;
  // Takes out what all corrections share, so that the model keeps the photos' average look and
  // stays in the dataset's frame.
  void centre();
  void judge_trial();
  // Of what was on trial, keeps on with what has been corrected.
  void close_trial();

  const Settings::Refine& refine_;
  std::span<const View> views_;
  const Layout& layout_;
  Switch exposure_, poses_;   // `automatic` while on trial.
  bool is_early_ = true;      // Until the trial's end, by when the model can tell what passed by.
  double response_from_ = 0;  // A share of the run.
  std::vector<std::optional<Vec3f>> by_points_;
  std::vector<ViewFit> fits_;
  StageFits stages_;
  std::span<const Vec3f> held_gains_;
  Prediction held_;
};

}  // namespace splat

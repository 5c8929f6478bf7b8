#include "train/corrections.h"

#include <algorithm>

#include "base/ranges.h"
#include "splat/error.h"
#include "train/pose_fits.h"

namespace splat {
namespace {

// Until this share of the run, the model is too rough to blame a photo.
constexpr double kFrom = 0.02;
constexpr double kTrialUntil = 0.15;
constexpr Vec3f kUnitGain{1, 1, 1};

Vec3d log_of(Vec3f gain) {
  return Vec3f{std::log(gain.x), std::log(gain.y), std::log(gain.z)}.as<double>();
}

// A gain moves toward the one that would make the means equal. The model can make up for gains that
// drift slowly along the path, so a gain is also drawn to what the points said, unless it is far
// from that: then they were hidden.
void learn_gain(ViewFit& fit, const Feedback& feedback, std::optional<Vec3f> by_points) {
  constexpr double kDarkest = 1e-3;
  constexpr double kPullToOne = 0.01;
  constexpr double kPullToPoints = 0.15;
  constexpr double kFar = 0.1;
  const Vec3d off = log_of(fit.gain) - log_of(by_points.value_or(kUnitGain));
  const double pull =
      by_points ? kPullToPoints * std::exp(-dot(off, off) / (3 * kFar * kFar)) : kPullToOne;
  const double rate = greater(1 / std::sqrt(1.0 + fit.visits), 0.3);
  const auto wanted = [&](auto channel) {
    return std::log(clamped(
        (feedback.photo.*channel + kDarkest) / (greater(feedback.render.*channel, 0.0) + kDarkest),
        0.5, 2.0));
  };
  const Vec3d move = Vec3d{wanted(&Vec3d::x), wanted(&Vec3d::y), wanted(&Vec3d::z)} - pull * off;
  fit.gain = exp_each(rate * move).as<float>() * fit.gain;
}

// By more than that RMS of their logs.
bool gains_vary(std::span<const Vec3f> gains, double spread) {
  double squares = 0;
  for (const Vec3f gain : gains) squares += dot(log_of(gain), log_of(gain));
  return squares > 3 * static_cast<double>(gains.size()) * spread * spread;
}

// `automatic` if the points cannot tell.
Switch exposure_by_points(const Exposures& exposures) {
  constexpr double kSheen =
      0.045;  // Less is as likely the scene's own, which the model should keep.
  std::vector<Vec3f> known;
  for (const std::optional<Vec3f>& gain : exposures.gains) {
    if (gain) known.push_back(*gain);
  }
  if (2 * known.size() <= exposures.gains.size()) return Switch::automatic;
  return gains_vary(known, kSheen) ? Switch::on : Switch::off;
}

// A capture with its exposure locked is left as it looks, so vignetting follows the exposure.
StageFits stages_for(Settings settings, std::span<const View> views, const Exposures& exposures,
                     const Checkpoint* resume) {
  constexpr double kStrongVignetting = -0.25;
  const bool has_faces = std::ranges::any_of(views, &View::shares_photo);
  Switch& vignetting = settings.refine.vignetting;
  if (vignetting == Switch::on && has_faces) {
    throw UsageError("refine.vignetting cannot fit wide photos, which are cut into several views");
  }
  if (vignetting == Switch::automatic && !has_faces && settings.refine.exposure != Switch::off &&
      exposures.vignetting < kStrongVignetting && exposure_by_points(exposures) == Switch::on) {
    vignetting = Switch::on;
  }
  StageFits::Saved start;
  if (resume != nullptr) {
    start = resume->stages;
  } else if (vignetting == Switch::on) {
    const auto k = static_cast<float>(exposures.vignetting);  // The series of exp(k·r²).
    start = StageFits::saved_of({{"vignette", {k, k * k / 2, k * k * k / 6}}});
  }
  return {image_stages(settings), views.size(), start};
}

}  // namespace

Corrections::Corrections(const Settings& settings, const Dataset& dataset, const Layout& layout,
                         const Exposures& exposures, const Checkpoint* resume, const Moment& start)
    : refine_(settings.refine),
      views_(dataset.train),
      layout_(layout),
      exposure_(refine_.exposure == Switch::automatic ? exposure_by_points(exposures)
                                                      : refine_.exposure),
      poses_(refine_.poses),
      by_points_(exposures.gains),
      fits_(resume != nullptr ? resume->views : std::vector<ViewFit>()),
      stages_(stages_for(settings, views_, exposures, resume)) {
  by_points_.resize(views_.size());
  if (!start.is_before(kTrialUntil)) close_trial();
  const size_t count = exposure_ != Switch::off || poses_ != Switch::off ? views_.size() : 0;
  if (fits_.empty()) fits_.resize(count);
  if (fits_.size() != count) throw Error("cannot resume: the checkpoint is of other photos");
}

void Corrections::hold(std::span<const Vec3f> gains, const std::map<std::string, Vec3f>& shared) {
  held_ = shared_stages(shared);
  held_gains_ = gains;
  if (!gains.empty()) held_.stages |= bit(gain_stage());
}

void Corrections::wait_for_cover() {
  constexpr double kCovered = 0.12;
  if (exposure_ == Switch::on) response_from_ = kCovered;  // A trial cannot wait.
}

Correction Corrections::of(size_t view) const {
  if (held_.stages != 0) {
    Correction held{held_.values};
    if (!held_gains_.empty()) held.stages.of[gain_stage()] = held_gains_[view];
    return held;
  }
  const ViewFit fit = fits_.empty() ? ViewFit{} : fits_[view];
  return {stages_.of(view, fit.gain), fit.turn, fit.shift};
}

bool Corrections::steer(Objective& objective) const {
  const uint32_t stages =
      held_.stages | stages_.fitted() | (exposure_ != Switch::off ? bit(gain_stage()) : 0);
  const bool poses = poses_ != Switch::off;
  const bool distrusts = refine_.passers_by && !is_early_;
  const bool changes =
      stages != objective.stages || poses != objective.poses || distrusts != objective.distrusts;
  objective.distrusts = distrusts;
  objective.stages = stages;
  objective.poses = poses;
  return changes;
}

void Corrections::learn(size_t view, const Feedback& feedback, const Moment& moment) {
  constexpr double kLastPoseRate = 0.02;  // Over the first.
  if (!moment.is_before(kFrom)) {
    const bool fits_response = !moment.is_before(response_from_);
    if (fits_response) stages_.learn(view, feedback.stages, moment);
    if (!fits_.empty()) ++fits_[view].visits;
    if (fits_response && exposure_ != Switch::off)
      learn_gain(fits_[view], feedback, by_points_[view]);
    if (poses_ != Switch::off) {
      step_pose(fits_[view], feedback.pose, subject_depth(views_[view].camera, layout_),
                refine_.pose_rate * std::pow(kLastPoseRate, moment.progress));
    }
  }
  if (ends_pass(moment)) centre();
  if (ends_trial(moment)) judge_trial();
}

void Corrections::judge_trial() {
  if (exposure_ == Switch::automatic || poses_ == Switch::automatic) centre();
  // A rough model is itself too bright from one side and too dark from another.
  constexpr double kLeastSpread = 0.08;
  const bool has_settled =
      std::ranges::all_of(fits_, [](const ViewFit& fit) { return fit.visits >= 2; });
  constexpr double kLeastScatter = 0.0009;  // In radians.
  const bool drops_gains =
      exposure_ == Switch::automatic &&
      !(has_settled && gains_vary(mapped(fits_, &ViewFit::gain), kLeastSpread));
  const bool drops_poses =
      poses_ == Switch::automatic && pose_scatter(fits_, views_, layout_) < kLeastScatter;
  for (ViewFit& fit : fits_) {
    if (drops_gains) fit.gain = kUnitGain;
    if (drops_poses) fit.turn = fit.shift = {};
  }
  close_trial();
}

void Corrections::close_trial() {
  constexpr float kRounding = 1e-7F;
  is_early_ = false;
  const auto close = [&](Switch& what, const auto& is_corrected) {
    if (what == Switch::automatic)
      what = std::ranges::any_of(fits_, is_corrected) ? Switch::on : Switch::off;
  };
  close(exposure_, [](const ViewFit& fit) { return fit.gain != kUnitGain; });
  close(poses_, [](const ViewFit& fit) { return length(fit.turn) > kRounding; });
  if (exposure_ == Switch::off && poses_ == Switch::off) fits_.clear();
}

bool Corrections::is_due(const Moment& moment) const {
  return ends_pass(moment) || ends_trial(moment) || stages_.is_due(moment);
}

bool Corrections::ends_pass(const Moment& moment) const {
  return !fits_.empty() && moment.step % fits_.size() == 0;
}

bool Corrections::ends_trial(const Moment& moment) const {
  return is_early_ && !moment.is_before(kTrialUntil);
}

void Corrections::centre() {
  Vec3d logs{};
  for (const ViewFit& fit : fits_) logs += log_of(fit.gain);
  const Vec3f factor = exp_each((-1 / static_cast<double>(fits_.size())) * logs).as<float>();
  for (ViewFit& fit : fits_) fit.gain = factor * fit.gain;
  if (poses_ != Switch::off) centre_poses(fits_, views_);
}

}  // namespace splat

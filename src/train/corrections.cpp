#include "train/corrections.h"

#include <algorithm>

#include "math/update.h"
#include "splat/error.h"
#include "train/exposures.h"

namespace splat {
namespace {

// Until this share of the run, the model is too rough to blame a photo.
constexpr double kFrom = 0.02;

// A gain moves toward the one that would make the means equal, and a little toward 1.
void learn_gain(ViewFit& fit, const Feedback& feedback) {
  constexpr double kPull = 0.03;
  constexpr double kDarkest = 1e-3;
  const double rate = greater(1 / std::sqrt(1.0 + fit.visits), 0.3);
  const auto moved = [&](float gain, double photo, double render) {
    const double ratio = clamped((photo + kDarkest) / (greater(render, 0.0) + kDarkest), 0.5, 2.0);
    return static_cast<float>(gain * std::pow(ratio / std::pow(gain, kPull), rate));
  };
  fit.gain = {moved(fit.gain.x, feedback.photo.x, feedback.render.x),
              moved(fit.gain.y, feedback.photo.y, feedback.render.y),
              moved(fit.gain.z, feedback.photo.z, feedback.render.z)};
}

}  // namespace

// Turning and stepping aside change a picture almost alike. So Adam works on turns, and on circling
// the subject, which is the difference between them.
void step_pose(ViewFit& fit, const PoseGradient<double>& gradient, double depth, double radians) {
  const auto [turn, shift] = gradient;
  const std::array slopes{
      turn.x, turn.y, turn.z, depth * shift.x - turn.y, depth * shift.y + turn.x, depth * shift.z};
  const auto adam = Adam<float>::at_step(0.3, 0.8, 1e-12, fit.visits);
  const auto rate = static_cast<float>(radians);
  std::array<float, 6> move{};
  for (size_t i = 0; i < move.size(); ++i) {
    adam_accumulate(adam, static_cast<float>(slopes[i]), fit.first_moments[i],
                    fit.second_moments[i]);
    move[i] = -rate * adam_direction(adam, fit.first_moments[i], fit.second_moments[i]);
  }
  fit.turn += Vec3f{move[0] + move[4], move[1] - move[3], move[2]};
  fit.shift += static_cast<float>(depth) * Vec3f{move[3], move[4], move[5]};
}

Corrections::Corrections(const Settings& settings, const Dataset& dataset, const Layout& layout,
                         const Checkpoint* resume)
    : refine_(settings.refine),
      views_(dataset.train),
      layout_(layout),
      fits_(resume != nullptr ? resume->views : std::vector<ViewFit>()),
      stages_(image_stages(settings), views_.size(),
              resume != nullptr ? resume->stages : StageFits::Saved()) {
  if (refine_.vignetting && std::ranges::any_of(views_, &View::shares_photo)) {
    throw UsageError("refine.vignetting cannot fit wide photos, which are cut into several views");
  }
  const size_t count = refine_.exposure || refine_.poses ? views_.size() : 0;
  if (refine_.exposure) exposures_ = estimate_exposures(dataset, layout);
  if (fits_.empty()) {
    fits_.resize(count);
    for (size_t i = 0; i < exposures_.size(); ++i)
      fits_[i].gain = exposures_[i].value_or(Vec3f{1, 1, 1});
    centre();
  }
  if (fits_.size() != count) throw Error("cannot resume: the checkpoint is of other photos");
}

Correction Corrections::of(size_t view) const {
  const ViewFit fit = fits_.empty() ? ViewFit{} : fits_[view];
  return {stages_.of(view, fit.gain), fit.turn, fit.shift};
}

void Corrections::learn(size_t view, const Feedback& feedback, const Moment& moment) {
  if (!moment.is_before(kFrom)) {
    stages_.learn(view, feedback.stages, moment);
    if (!fits_.empty()) ++fits_[view].visits;
    if (refine_.exposure && !exposures_[view]) learn_gain(fits_[view], feedback);
    if (refine_.poses) learn_pose(view, feedback.pose, moment.progress);
  }
  if (ends_pass(moment)) centre();
}

void Corrections::learn_pose(size_t view, const PoseGradient<double>& gradient, double progress) {
  constexpr double kLastRate = 0.02;  // Over the first.
  const double depth =
      greater(views_[view].camera.from_world(layout_.centre).z, 0.2 * layout_.distance);
  step_pose(fits_[view], gradient, depth, refine_.pose_rate * std::pow(kLastRate, progress));
}

bool Corrections::is_due(const Moment& moment) const {
  return ends_pass(moment) || stages_.is_due(moment);
}

bool Corrections::ends_pass(const Moment& moment) const {
  return !fits_.empty() && moment.step % fits_.size() == 0;
}

void Corrections::centre() {
  if (fits_.empty()) return;
  Vec3d sum{};
  for (const ViewFit& fit : fits_) sum += fit.gain.as<double>();
  const Vec3d factor = static_cast<double>(fits_.size()) * Vec3d{1 / sum.x, 1 / sum.y, 1 / sum.z};
  for (ViewFit& fit : fits_) fit.gain = factor.as<float>() * fit.gain;
  if (refine_.poses) centre_poses();
}

// Finds the small turn, shift and scaling of the world that best explains the corrections.
void Corrections::centre_poses() {
  const double share = 1 / static_cast<double>(fits_.size());
  Vec3d middle{};
  for (const View& view : views_) middle += share * view.camera.position();
  Vec3d turn{};
  Vec3d shift{};
  double outward = 0;
  double spread = 0;
  for (size_t i = 0; i < fits_.size(); ++i) {
    const Camera& camera = views_[i].camera;
    const Vec3d arm = camera.position() - middle;
    const Vec3d own_shift = fits_[i].shift.as<double>() * camera.rotation;
    turn += share * (fits_[i].turn.as<double>() * camera.rotation);
    shift += share * own_shift;
    outward += dot(own_shift, arm);
    spread += dot(arm, arm);
  }
  const double scaling = spread > 0 ? outward / spread : 0;
  for (size_t i = 0; i < fits_.size(); ++i) {
    const Camera& camera = views_[i].camera;
    const Vec3d arm = camera.position() - middle;
    fits_[i].turn = fits_[i].turn - (camera.rotation * turn).as<float>();
    fits_[i].shift =
        fits_[i].shift - (camera.rotation * (shift + cross(turn, arm) + scaling * arm)).as<float>();
  }
}

}  // namespace splat

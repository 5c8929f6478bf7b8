#include "sfm/mapping/zoom.h"

#include "base/parallel.h"
#include "sfm/mapping/adjustment.h"
#include "sfm/mapping/resection.h"
#include "sfm/mapping/tracks.h"

namespace splat::sfm {
namespace {

// The share of the loss that goes if each picture alone takes another focal length. The points have
// given way to the wrong ones, so it is far less than a whole adjustment would gain.
double hint_of_zoom(const Model& model, const std::vector<std::vector<Place>>& places) {
  std::vector<Vector2d> losses(places.size(), Vector2d::Zero());
  parallel_each(places.size(), [&](size_t i) {
    if (!model.poses[i]) return;
    const std::vector<Landmark> landmarks = landmarks_at(model, places[i]);
    const Resection held = refine_pose(landmarks, *model.poses[i], model.optic(i), Focal::held);
    losses[i] = {held.loss, refine_pose(landmarks, held.pose, held.optic, Focal::free).loss};
  });
  Vector2d sum = Vector2d::Zero();
  for (const Vector2d& each : losses) sum += each;
  return 1 - sum[1] / sum[0];
}

}  // namespace

bool allow_for_zoom(Model& model) {
  constexpr double kHint = 0.03;
  constexpr double kGain = 0.15;
  if (model.has_zoom) return false;
  Model shared{model.optics, model.optic_of, model.poses};
  for (const uint32_t track : choose_tracks(model, 120))
    shared.tracks.push_back(model.tracks[track]);
  const double hint = hint_of_zoom(shared, places_in(shared));
  if (!(hint > kHint)) return false;

  const std::vector<uint32_t> tracks = tracks_with_points(shared);
  const double before = adjust(shared, tracks, {.lens_terms = {kFocal, kK1, kK2}, .steps = 5});
  Model own = shared;
  own.optics.clear();
  own.has_zoom = true;
  for (uint32_t i = 0; i < own.poses.size(); ++i) {
    Optic& optic = own.optics.emplace_back(shared.optic(i));
    optic.expected = optic.terms;
    optic.is_focal_known = false;
    own.optic_of[i] = i;
  }
  adjust(own, tracks, {.lens_terms = {kFocal}, .scale = 4, .steps = 10, .tolerance = 1e-2});
  const double after =
      adjust(own, tracks, {.lens_terms = {kFocal}, .steps = 10, .tolerance = 1e-2});
  if (!(after < (1 - kGain) * before)) return false;
  own.tracks = std::move(model.tracks);
  model = std::move(own);
  return true;
}

}  // namespace splat::sfm

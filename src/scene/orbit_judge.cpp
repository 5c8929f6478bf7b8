#include "scene/orbit_judge.h"

#include <algorithm>

#include "scene/camera_path.h"

namespace splat {
namespace {

constexpr int kJudgedSide = 96;
constexpr double kOrbitSlack = 0.6;

}  // namespace

OrbitJudge::OrbitJudge(std::span<const View> views, const Scenery& scenery, Engine& engine)
    : views_(views), engine_(engine), glances_(views.size()), space_(views, engine) {
  for (const View& view : views) outlooks_.push_back(scenery.from(view.camera));
}

bool OrbitJudge::is_blind() const {
  return std::ranges::max(outlooks_, {}, &Outlook::depth).depth == 0;
}

bool OrbitJudge::accepts(const Orbit& orbit, Strictness strictness) {
  std::vector<View> frames = orbit_views(orbit, orbit.degrees < 360 ? 16 : 36, kJudgedSide);
  // A swing passes each place twice, and is likeliest to fail at its ends.
  if (orbit.degrees < 360) frames = {frames.begin() + 4, frames.begin() + 13};
  std::swap(frames[1], frames.back());
  return std::ranges::all_of(frames,
                             [&](const View& frame) { return accepts(frame.camera, strictness); });
}

bool OrbitJudge::accepts(const Camera& frame, Strictness strictness) {
  constexpr size_t kCompared = 3;
  std::vector<std::pair<double, size_t>> alike;
  for (size_t i = 0; i < views_.size(); ++i) {
    const Camera& camera = views_[i].camera;
    const double moved = length(frame.position() - camera.position()) / outlooks_[i].depth;
    const double turned = length(frame.rotation.z - camera.rotation.z);
    if (moved < strictness.reach && turned < greater(strictness.reach, 0.5)) {
      alike.emplace_back(moved + turned, i);
    }
  }
  if (alike.empty() || !space_.holds(frame.position(), kOrbitSlack)) return false;
  std::ranges::sort(alike);
  alike.resize(lesser(alike.size(), kCompared));
  const Glance seen = glance_from(engine_, frame);
  return std::ranges::any_of(alike, [&](const auto& entry) {
    std::optional<Glance>& known = glances_[entry.second];
    if (!known)
      known =
          glance_from(engine_, with_size(views_[entry.second].camera, kJudgedSide, kJudgedSide));
    return seen.clear >= strictness.nearness * known->clear && seen.covered >= known->covered / 2;
  });
}

}  // namespace splat

#include "train/pose_fits.h"

#include <algorithm>

#include "math/median.h"
#include "math/update.h"

namespace splat {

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

double subject_depth(const Camera& camera, const Layout& layout) {
  return greater(camera.from_world(layout.centre).z, 0.2 * layout.distance);
}

void centre_poses(std::span<ViewFit> fits, std::span<const View> views) {
  const double share = 1 / static_cast<double>(fits.size());
  Vec3d middle{};
  for (const View& view : views) middle += share * view.camera.position();
  Vec3d turn{};
  Vec3d shift{};
  double outward = 0;
  double spread = 0;
  for (size_t i = 0; i < fits.size(); ++i) {
    const Camera& camera = views[i].camera;
    const Vec3d arm = camera.position() - middle;
    const Vec3d own_shift = fits[i].shift.as<double>() * camera.rotation;
    turn += share * (fits[i].turn.as<double>() * camera.rotation);
    shift += share * own_shift;
    outward += dot(own_shift, arm);
    spread += dot(arm, arm);
  }
  const double scaling = spread > 0 ? outward / spread : 0;
  for (size_t i = 0; i < fits.size(); ++i) {
    const Camera& camera = views[i].camera;
    const Vec3d arm = camera.position() - middle;
    fits[i].turn = fits[i].turn - (camera.rotation * turn).as<float>();
    fits[i].shift =
        fits[i].shift - (camera.rotation * (shift + cross(turn, arm) + scaling * arm)).as<float>();
  }
}

double pose_scatter(std::span<const ViewFit> fits, std::span<const View> views,
                    const Layout& layout) {
  constexpr size_t kMostTested = 200;
  const auto nearby = lesser<size_t>(4, views.size() - 1);
  std::vector<Vec3d> turns;  // In the world's frame: those that would move the subject alike.
  for (size_t i = 0; i < views.size(); ++i) {
    const Camera& camera = views[i].camera;
    const Vec3d aside = (1 / subject_depth(camera, layout)) * fits[i].shift.as<double>();
    turns.push_back((fits[i].turn.as<double>() + Vec3d{-aside.y, aside.x, 0}) * camera.rotation);
  }
  std::vector<double> angles;
  for (size_t i = 0; i < views.size(); i += divide_up(views.size(), kMostTested)) {
    const Camera& own = views[i].camera;
    std::vector<std::pair<double, size_t>> others;
    for (size_t k = 0; k < views.size(); ++k) {
      const Camera& other = views[k].camera;
      const double apart = length(other.position() - own.position()) / layout.extent +
                           length(other.rotation.z - own.rotation.z);
      if (k != i) others.emplace_back(apart, k);
    }
    std::ranges::sort(others);
    Vec3d rest = turns[i];
    for (size_t k = 0; k < nearby; ++k)
      rest += (-1 / static_cast<double>(nearby)) * turns[others[k].second];
    angles.push_back(length(cross(rest, own.rotation.z)));
  }
  return median_of(angles);
}

}  // namespace splat

#include "train/scoring/alignment.h"

#include <cmath>
#include <limits>

#include "camera/depth_scale.h"
#include "math/median.h"
#include "train/pose_fits.h"

namespace splat {
namespace {

constexpr int kAlignmentSteps = 80;
// How far a step moves the picture, in pixels. All of them together reach about 25.
constexpr double kFirstStride = 1.5;
constexpr double kLastStride = 0.01;

// Of what the view shows.
double typical_depth(Engine& engine, const Camera& camera) {
  std::vector<float> depths;
  sample_depths(engine.render_depth(camera), depths);
  return depths.empty() ? 1 : median_of(depths);
}

// Makes the mean colours equal. Without it a camera turns towards the light, to match a brighter
// photo.
Vec3f balancing_gain(const Feedback& means) {
  const auto ratio = [](double photo, double render) {
    constexpr double kDarkest = 1e-3;
    return (greater(photo, 0.0) + kDarkest) / (greater(render, 0.0) + kDarkest);
  };
  return Vec3d{ratio(means.photo.x, means.render.x), ratio(means.photo.y, means.render.y),
               ratio(means.photo.z, means.render.z)}
      .as<float>();
}

}  // namespace

std::vector<View> aligned_views(Engine& engine, int sh_degree, std::span<const View> views,
                                Vec3f background, const Response& response,
                                const std::function<void(double)>& progress) {
  std::vector<View> aligned(views.begin(), views.end());
  uint32_t number = 0;
  for (size_t i = 0; i < views.size(); ++i) {
    const Camera& camera = views[i].camera;
    const auto [photo, mask] = views[i].pixels();  // Decoded once for all its steps.
    const View view{views[i].name, camera, photo, mask};
    Prediction look = response.predict(views[i]);
    Vec3f& gain = look.values.of[gain_stage()];
    if (!has(look.stages, gain_stage())) gain = {1, 1, 1};
    engine.set_objective({.background = background,
                          .loss = {.l1 = 0, .l2 = 1, .ssim = 0},
                          .bands = BandMoments::shared,  // Which takes the least memory.
                          .stages = look.stages | bit(gain_stage()),
                          .poses = true});
    engine.set_views({&view, 1});
    ViewFit fit;
    // Its learning rates are zero.
    const auto try_pose = [&] {
      const Step step{.number = ++number,
                      .sh_degree = sh_degree,
                      .correction = {look.values, fit.turn, fit.shift}};
      return engine.train({&step, 1}).front();
    };
    gain = gain * balancing_gain(try_pose().feedback);
    const double depth = typical_depth(engine, camera);
    double least = std::numeric_limits<double>::infinity();
    for (int done = 0; done < kAlignmentSteps; ++done) {
      const double share = static_cast<double>(done) / kAlignmentSteps;
      if (progress) progress((static_cast<double>(i) + share) / static_cast<double>(views.size()));
      const LossValue loss = try_pose();
      if (loss.total < least) {
        least = loss.total;
        aligned[i].camera = camera.moved(fit.turn.as<double>(), fit.shift.as<double>());
      }
      ++fit.visits;
      step_pose(fit, loss.feedback.pose, depth,
                kFirstStride * std::pow(kLastStride / kFirstStride, share) / camera.fx);
    }
  }
  return aligned;
}

}  // namespace splat

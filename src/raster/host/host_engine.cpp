#include "raster/host/host_engine.h"

#include <algorithm>

#include "raster/checks.h"
#include "raster/cpu/splat_pass.h"
#include "raster/depth.h"

namespace splat {
namespace {

// The render, the photo over its background, the gradient, and the planes of SSIM.
constexpr size_t kScalarsPerPixel = 18;
// Room for a splat's entries in about eight tiles.
constexpr size_t kExpectedPairBytes = 768;

// Parameters, both moments and statistics.
size_t state_bytes(int sh_degree) {
  return 3 * (sizeof(Geometry<float>) + sh_count(sh_degree) * sizeof(Vec3f)) +
         sizeof(SplatStatistics);
}

}  // namespace

template <class T, class Pass>
HostEngine<T, Pass>::HostEngine(const EngineRequest& request)
    : kind_(request.kind),
      backend_(resolve(request.backend, request.kind)),
      memory_limit_(describe(request.kind).memory_bytes) {
  if (request.max_memory_bytes > 0) {
    memory_limit_ = std::min(memory_limit_, request.max_memory_bytes);
  }
}

template <class T, class Pass>
void HostEngine<T, Pass>::set_views(std::span<const View> views) {
  check(views);
  views_ = with_marks(views);
  masked_ = any_masked(views);
  size_t most_pixels = 0;
  for (const View& view : views) {
    most_pixels = std::max(most_pixels, view.pixel_count());
  }
  view_bytes_ = photo_bytes(views) + most_pixels * kScalarsPerPixel * sizeof(T);
}

template <class T, class Pass>
void HostEngine<T, Pass>::set_objective(const Objective& objective) {
  check(objective);
  objective_ = objective;
}

template <class T, class Pass>
bool HostEngine<T, Pass>::runs(const std::string& option, const std::string& variant) {
  const auto chosen = backend_.find(option);
  if (chosen == backend_.end()) return false;
  variants_run_.insert(option + "=" + chosen->second);
  return chosen->second == variant;
}

template <class T, class Pass>
void HostEngine<T, Pass>::project_view(const Step& step) {
  check_view(step.view, views_.size());
  pass_.project(state().splats, corrected(views_[step.view].camera, step.correction),
                step.sh_degree);
}

template <class T, class Pass>
LossValue HostEngine<T, Pass>::differentiate_view(const Step& step, Objective objective,
                                                  StageClock& clock) {
  objective.background = background_at(objective, step);
  LossValue loss = differentiate(pass_, *views_[step.view].pixels().photo,
                                 Comparison<T>::of(masked_, objective, step), objective.loss,
                                 step.observe, clock);
  if (objective.poses) loss.feedback.pose = pass_.pose_gradient(state().splats);
  return loss;
}

template <class T, class Pass>
std::vector<LossValue> HostEngine<T, Pass>::run_steps(std::span<const Step> steps,
                                                      Profile* profile) {
  check(steps, views_.size(), model_degree());
  variants_run_.insert("deterministic=true");  // The only way that the host sums.
  std::vector<LossValue> losses;
  StageClock clock(profile);
  for (const Step& step : steps) {
    project_view(step);
    if (profile != nullptr) {
      ++profile->steps;
      profile->visible += pass_.visible_count();
    }
    clock.lap(Stage::project);
    losses.push_back(differentiate_view(step, objective_, clock));
    pass_.update(state(), step, objective_);
    clock.lap(Stage::update);
    peak_bytes_ = peak_device_bytes();
  }
  return losses;
}

template <class T, class Pass>
std::vector<LossValue> HostEngine<T, Pass>::train(std::span<const Step> steps) {
  return run_steps(steps, runs("profile", "true") ? &training_profile_ : nullptr);
}

template <class T, class Pass>
Profile HostEngine<T, Pass>::profile(std::span<const Step> steps) {
  Profile sums;
  run_steps(steps, &sums);
  return sums;
}

template <class T, class Pass>
Image HostEngine<T, Pass>::render(const Camera& camera, Vec3f background) {
  check(camera);
  pass_.project(state().splats, camera, model_degree());
  return draw(pass_, background);
}

template <class T, class Pass>
Photo HostEngine<T, Pass>::render_photo(const Camera& camera, Vec3f background) {
  return to_photo(render(camera, background));
}

template <class T, class Pass>
DepthMap HostEngine<T, Pass>::render_depth(const Camera& camera) {
  check(camera);
  pass_.project(state().splats, camera, 0);
  pass_.colour_by_depth();
  return depth_map(draw(pass_, {}));
}

template <class T, class Pass>
void HostEngine<T, Pass>::render_unread(std::span<const Camera> cameras, Vec3f background) {
  for (const Camera& camera : cameras) render(camera, background);
}

template <class T, class Pass>
Gradients HostEngine<T, Pass>::gradients(int view) {
  const Step step{.view = view, .sh_degree = model_degree()};
  project_view(step);
  StageClock untimed;
  const LossValue loss = differentiate_view(
      step, {.background = objective_.background, .loss = objective_.loss}, untimed);
  return {loss, pass_.gradients(state().splats)};
}

template <class T, class Pass>
TileLists HostEngine<T, Pass>::tile_lists(int view) {
  project_view({.view = view});
  return list_tiles(pass_);
}

template <class T, class Pass>
size_t HostEngine<T, Pass>::peak_device_bytes() const {
  const size_t splat_bytes = count() * (state_bytes(model_degree()) + Pass::kBytesPerSplat);
  return std::max(peak_bytes_, view_bytes_ + splat_bytes + pair_bytes());
}

template <class T, class Pass>
size_t HostEngine<T, Pass>::splat_limit(int sh_degree) const {
  if (view_bytes_ >= memory_limit_) return 0;
  // An edit holds the old state and the new one at once.
  return (memory_limit_ - view_bytes_) /
         (2 * state_bytes(sh_degree) + Pass::kBytesPerSplat + kExpectedPairBytes);
}

template class HostEngine<float, cpu::SplatPass>;
template class HostEngine<double>;

}  // namespace splat

#include "engine/host/host_engine.h"

#include <algorithm>

#include "engine/checks.h"

namespace splat {
namespace {

// The render, the photo over its background, the gradient, and the planes of SSIM.
constexpr size_t kScalarsPerPixel = 18;
// Room for a splat's entries in about eight tiles.
constexpr size_t kExpectedPairBytes = 512;

// Parameters, both moments and statistics.
size_t state_bytes(int sh_degree) {
  return 3 * (sizeof(Geometry<float>) + sh_count(sh_degree) * sizeof(Vec3f)) +
         sizeof(SplatStatistics);
}

template <class T>
constexpr size_t kPassBytes = sizeof(Projected<T>) + sizeof(BlendSums<T>);

}  // namespace

template <class T>
HostEngine<T>::HostEngine(const EngineRequest& request)
    : kind_(request.kind),
      backend_(resolve(request.backend, request.kind)),
      memory_limit_(describe(request.kind).memory_bytes) {
  if (request.max_memory_bytes > 0) {
    memory_limit_ = std::min(memory_limit_, request.max_memory_bytes);
  }
}

template <class T>
void HostEngine<T>::set_views(std::span<const View> views) {
  check(views);
  views_.assign(views.begin(), views.end());
  size_t all_pixels = 0;
  size_t most_pixels = 0;
  for (const View& view : views) {
    all_pixels += view.photo->pixels.size();
    most_pixels = std::max(most_pixels, view.photo->pixels.size());
  }
  view_bytes_ = all_pixels * sizeof(Rgba8) + most_pixels * kScalarsPerPixel * sizeof(T);
}

template <class T>
void HostEngine<T>::set_objective(const Objective& objective) {
  check(objective);
  objective_ = objective;
}

template <class T>
bool HostEngine<T>::runs(const std::string& option, const std::string& variant) {
  const auto chosen = backend_.find(option);
  if (chosen == backend_.end()) return false;
  variants_run_.insert(option + "=" + chosen->second);
  return chosen->second == variant;
}

template <class T>
const View& HostEngine<T>::project_view(int view, int sh_degree) {
  check_view(view, views_.size());
  pass_.project(state().splats, views_[view].camera, sh_degree);
  return views_[view];
}

template <class T>
std::vector<LossValue> HostEngine<T>::run_steps(std::span<const Step> steps, Profile* profile) {
  check(steps, views_.size(), model_degree());
  variants_run_.insert("deterministic=true");  // The only way that the host sums.
  std::vector<LossValue> losses;
  StageClock clock(profile);
  for (const Step& step : steps) {
    const View& view = project_view(step.view, step.sh_degree);
    if (profile != nullptr) {
      ++profile->steps;
      for (const Projected<T>& splat : pass_.projected()) {
        profile->visible += splat.footprint.visible ? 1 : 0;
      }
    }
    clock.lap(Stage::project);
    losses.push_back(differentiate(pass_, *view.photo, objective_, clock));
    pass_.update(state(), step, objective_);
    clock.lap(Stage::update);
    peak_bytes_ = peak_device_bytes();
  }
  return losses;
}

template <class T>
std::vector<LossValue> HostEngine<T>::train(std::span<const Step> steps) {
  return run_steps(steps, runs("profile", "true") ? &training_profile_ : nullptr);
}

template <class T>
Profile HostEngine<T>::profile(std::span<const Step> steps) {
  Profile sums;
  run_steps(steps, &sums);
  return sums;
}

template <class T>
Image HostEngine<T>::render(const Camera& camera, Vec3f background) {
  check(camera);
  pass_.project(state().splats, camera, model_degree());
  return draw(pass_, background);
}

template <class T>
void HostEngine<T>::render_unread(std::span<const Camera> cameras, Vec3f background) {
  for (const Camera& camera : cameras) render(camera, background);
}

template <class T>
Gradients HostEngine<T>::gradients(int view) {
  const Photo& photo = *project_view(view, model_degree()).photo;
  StageClock untimed;
  const LossValue loss = differentiate(pass_, photo, objective_, untimed);
  return {loss, pass_.gradients(state().splats)};
}

template <class T>
TileLists HostEngine<T>::tile_lists(int view) {
  project_view(view, 0);
  return list_tiles(pass_);
}

template <class T>
size_t HostEngine<T>::peak_device_bytes() const {
  const size_t splat_bytes = count() * (state_bytes(model_degree()) + kPassBytes<T>);
  return std::max(peak_bytes_, view_bytes_ + splat_bytes + pair_bytes());
}

template <class T>
size_t HostEngine<T>::splat_limit(int sh_degree) const {
  if (view_bytes_ >= memory_limit_) return 0;
  // An edit holds the old state and the new one at once.
  return (memory_limit_ - view_bytes_) /
         (2 * state_bytes(sh_degree) + kPassBytes<T> + kExpectedPairBytes);
}

template class HostEngine<float>;
template class HostEngine<double>;

}  // namespace splat

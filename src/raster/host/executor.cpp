#include "raster/host/executor.h"

#include <algorithm>

#include "base/clock.h"
#include "base/parallel.h"
#include "raster/host/huge_pages.h"
#include "raster/host/trust.h"

namespace splat {
namespace {

// The render, the photo over its background, the gradient, and the planes of SSIM.
constexpr size_t kScalarsPerPixel = 18;
// Room for a splat's entries in about eight tiles.
constexpr size_t kExpectedPairBytes = 768;
constexpr size_t kRowsATask = 4;

// Parameters, both moments and statistics.
size_t state_bytes(int sh_degree) {
  return 3 * (sizeof(Geometry<float>) + sh_count(sh_degree) * sizeof(Vec3f)) +
         sizeof(SplatStatistics);
}

}  // namespace

template <class T>
HostExecutor<T>::HostExecutor(const EngineRequest& request)
    : SplatStore(resolve(request.backend, request.kind)),
      memory_limit_(describe(request.kind).memory_bytes) {
  if (request.max_memory_bytes > 0) {
    memory_limit_ = std::min(memory_limit_, request.max_memory_bytes);
  }
}

template <class T>
void HostExecutor<T>::set_views(std::span<const View> views, bool /*resident*/) {
  views_ = views;
  most_pixels_ = most_pixels(views);
}

template <class T>
std::vector<Outcome> HostExecutor<T>::run(const Job& job, std::span<const Task> tasks) {
  job_ = job;
  stage_.reset();
  std::vector<Outcome> outcomes;
  for (const Task& task : tasks) {
    task_ = task;
    outcome_ = {};
    surface_.clear();
    const auto fetch = [&] { photo_ = views_[task.step.view].pixels().photo; };
    if (job.recipe.has_photo && !has_photos(outcomes.size(), fetch)) break;
    queue_step(*this, job.recipe);
    end_stage();
    outcomes.push_back(outcome_);
  }
  if (job.recipe.work == Work::update) {
    options.use("deterministic");  // The host sums in no other way.
    peak_bytes_ = peak_bytes();
  }
  return outcomes;
}

template <class T>
void HostExecutor<T>::end_stage() {
  if (job_.profile == nullptr) return;
  const double now = monotonic_seconds();
  if (stage_) job_.profile->stage_seconds[static_cast<size_t>(*stage_)] += now - stage_began_;
  stage_.reset();
  stage_began_ = now;
}

template <class T>
void HostExecutor<T>::enter(Stage stage) {
  end_stage();
  stage_ = stage;
}

template <class T>
Pixel<T> HostExecutor<T>::pixel(const Pinhole<T>& camera, int x, int y) const {
  const auto [r, g, b, a] = photo_->at(x, y);
  return pixel_at(x, y, camera, Vec3<T>{T(r), T(g), T(b)}, T(a), task_.background.as<T>(),
                  job_.recipe.masked);
}

template <class T>
StageValues<T> HostExecutor<T>::stage_parameters() const {
  StageValues<T> values{};
  std::ranges::transform(task_.step.correction.stages.of, values.of, &Vec3f::as<T>);
  return values;
}

// Here and in the backward pass, rows are summed in order, whatever the threads.
template <class T>
void HostExecutor<T>::run_stages() {
  Picture& seen = picture(kColourLayer);
  std::swap(render_, seen);
  reshape(seen, render_.width, render_.height);
  const Pinhole<T> camera = task_.camera.as<T>();
  const StageValues<T> parameters = stage_parameters();
  const uint32_t stages = job_.recipe.stages;
  std::vector<Feedback> rows(seen.height);
  parallel_each(rows.size(), kRowsATask, [&](size_t row) {
    const auto y = static_cast<int>(row);
    Feedback sums;
    for (int x = 0; x < seen.width; ++x) {
      const Pixel<T> at = pixel(camera, x, y);
      seen.at(x, y) = stages_forward(stages, parameters, render_.at(x, y), at);
      if (stages == 0) continue;
      sums.photo += composite<double>(photo_->at(x, y), {});
      sums.render += (seen.at(x, y) - at.backdrop).template as<double>();
    }
    rows[row] = sums;
  });
  brightness_ = {};
  const double share = 1 / static_cast<double>(seen.pixels.size());
  for (const Feedback& row : rows) {
    brightness_.photo += share * row.photo;
    brightness_.render += share * row.render;
  }
}

template <class T>
void HostExecutor<T>::weigh_by_trust() {
  weigh_cells(picture(kColourLayer), *photo_, task_.background.as<T>(),
              static_cast<T>(outcome_.loss.l1), gradient_[kColourLayer]);
}

template <class T>
Rendered<T> HostExecutor<T>::rendered(int x, int y) {
  x = std::clamp(x, 0, render_.width - 1);
  y = std::clamp(y, 0, render_.height - 1);
  const auto of = [&](int layer) {
    return has(job_.recipe.layers, layer) ? picture(layer).at(x, y) : Vec3<T>{};
  };
  return rendered_of(render_.at(x, y), of(kDepthLayer), of(kNormalLayer), of(kPlaneLayer));
}

template <class T>
void HostExecutor<T>::run_stages_backward() {
  const Recipe& recipe = job_.recipe;
  for (int layer = kDepthLayer; layer < kLayerCount; ++layer) {
    if (recipe.terms != 0 && has(recipe.layers, layer))
      reshape(gradient_[layer], render_.width, render_.height);
  }
  const Pinhole<T> camera = task_.camera.as<T>();
  const StageValues<T> parameters = stage_parameters();
  const T share = 1 / static_cast<T>(render_.pixels.size());
  std::vector<std::pair<StageValues<T>, T>> rows(render_.height);
  parallel_each(rows.size(), kRowsATask, [&](size_t row) {
    const auto y = static_cast<int>(row);
    StageValues<T> grad_parameters{};
    T terms = 0;
    for (int x = 0; x < render_.width; ++x) {
      const Pixel<T> at = pixel(camera, x, y);
      Vec3<T>& colour = gradient_[kColourLayer].at(x, y);
      colour =
          stages_backward(recipe.stages, parameters, render_.at(x, y), at, colour, grad_parameters);
      if (recipe.terms == 0) continue;
      Rendered<T> grad{.colour = colour};
      const Neighbourhood<T> around{rendered(x, y), rendered(x - 1, y), rendered(x + 1, y),
                                    rendered(x, y - 1), rendered(x, y + 1)};
      terms += sum_terms(job_.objective.terms, share, around, at, grad);
      colour = grad.colour;
      const auto store = [&](int layer, Vec3<T> value) {
        if (has(recipe.layers, layer)) gradient_[layer].at(x, y) = value;
      };
      store(kDepthLayer, depth_layer_of(grad));
      store(kNormalLayer, grad.normal);
      store(kPlaneLayer, plane_layer_of(grad));
    }
    rows[row] = {grad_parameters, terms};
  });
  LossValue& loss = outcome_.loss;
  loss.feedback = brightness_;
  for (const auto& [grad_parameters, terms] : rows) {
    loss.total += terms;
    for (int i = 0; i < kImageStageCount; ++i) {
      loss.feedback.stages.of[i] += grad_parameters.of[i].template as<double>();
    }
  }
}

template <class T>
void HostExecutor<T>::take_given(int layer) {
  Picture& gradient = gradient_[layer];
  reshape(gradient, task_.camera.width, task_.camera.height);
  const bool adds = job_.recipe.grades(layer);
  const float* given = job_.given[layer];
  for (Vec3<T>& value : gradient.pixels) {
    value = (adds ? value : Vec3<T>{}) + Vec3<T>{given[0], given[1], given[2]};
    given += 3;
  }
}

template <class T>
void HostExecutor<T>::add_to_surface(
    int layer, const std::function<std::optional<BlendSums<T>>(size_t)>& sums_of) {
  const Splats& splats = state().splats;
  const Pinhole<T> camera = task_.camera.as<T>();
  surface_.resize(splats.size());
  parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
    if (const auto sums = sums_of(i)) {
      layer_backward(layer, converted<T>(splats.geometry(i)), camera, splats.antialiased, *sums,
                     surface_[i]);
    }
  });
}

template <class T>
void HostExecutor<T>::read(int layer, float* values) {
  for (const Vec3<T>& pixel : picture(layer).pixels) {
    for (const T value : {pixel.x, pixel.y, pixel.z}) *values++ = static_cast<float>(value);
  }
}

template <class T>
Photo HostExecutor<T>::read_photo() {
  const Picture& colour = picture(kColourLayer);
  Photo photo(colour.width, colour.height);
  std::ranges::transform(colour.pixels, photo.pixels.begin(),
                         [](Vec3<T> pixel) { return to_rgba8(pixel.template as<float>()); });
  return photo;
}

template <class T>
size_t HostExecutor<T>::peak_bytes() const {
  const size_t splat_bytes = count() * (state_bytes(sh_degree()) + bytes_per_splat());
  const size_t picture_bytes = most_pixels_ * kScalarsPerPixel * sizeof(T);
  return std::max(peak_bytes_, picture_bytes + splat_bytes + pair_bytes());
}

template <class T>
size_t HostExecutor<T>::splat_limit(int sh_degree) const {
  const size_t fixed = most_pixels_ * (kScalarsPerPixel * sizeof(T) + surface_bytes_.per_pixel);
  if (fixed >= memory_limit_) return 0;
  // Saving holds the state twice, which is more than an edit does.
  return (memory_limit_ - fixed) / (2 * state_bytes(sh_degree) + bytes_per_splat() +
                                    surface_bytes_.per_splat + kExpectedPairBytes);
}

template class HostExecutor<float>;
template class HostExecutor<double>;

}  // namespace splat

#include "raster/engine.h"

#include <algorithm>

#include "base/ranges.h"
#include "data/marks.h"
#include "raster/checks.h"

namespace splat {
namespace {

float* values_of(Image& image) { return &image.pixels.data()->x; }

}  // namespace

Engine::Engine(EngineKind kind, const Backend& chosen, std::unique_ptr<Executor> executor)
    : kind_(kind),
      picks_photo_cache_(is_gpu(kind) && !chosen.contains("target_cache")),
      executor_(std::move(executor)) {}

Executor& Engine::device() {
  executor_->activate();
  return *executor_;
}

void Engine::set_splats(const Splats& splats) {
  check(splats);
  device().set_splats(splats);
}

void Engine::restore(const TrainingState& state) {
  check(state);
  device().restore(state);
}

void Engine::set_views(std::span<const View> views, Aim aim) {
  check(views);
  Selection& options = device().options;
  device().aim = aim;
  if (picks_photo_cache_)
    options.choose("target_cache", device().has_room_for(views) ? "true" : "false");
  photos_are_resident_ = options.is("target_cache", "true");
  masked_ = any_masked(views);
  views_ = with_marks(views);
  try {
    if (photos_are_resident_) std::ranges::for_each(views_, &View::expect);
    device().set_views(views_, photos_are_resident_);
  } catch (...) {
    views_.clear();  // So that no step reads a photo that never arrived.
    throw;
  }
}

void Engine::set_objective(const Objective& objective) {
  check(objective);
  objective_ = objective;
  Recipe largest = job_for(Work::update, objective).recipe;
  if (objective.has_extra_loss) largest.given = bit(kCallerLayers) - 1;
  largest.layers |= largest.given;
  device().prepare(largest);
}

void Engine::expect(int view) const {
  if (!photos_are_resident_) views_[view].expect();
}

Job Engine::job_for(Work work, const Objective& objective,
                    const LayerArrays<const float>& given) const {
  Recipe recipe{.work = work,
                .layers = bit(kColourLayer) | layers_of(given),
                .has_photo = true,
                .ssim_window = objective.loss.ssim != 0 ? objective.loss.window : 0,
                .masked = masked_,
                .stages = objective.stages,
                .given = layers_of(given),
                .distrusts = objective.distrusts,
                .poses = objective.poses,
                .bands_coast = objective.updated == Updated::all &&
                               objective.bands == BandMoments::own &&
                               objective.beta1 * objective.beta1 < objective.beta2,
                .shares_moments = objective.bands == BandMoments::shared};
  for (int term = 0; term < kTermCount; ++term) {
    if (objective.terms.of[term] != 0) recipe.terms |= bit(term);
  }
  recipe.layers |= layers_read_by(recipe.terms);
  return {recipe, objective, given};
}

Task Engine::task_for(const Step& step) const {
  return {corrected(views_[step.view].camera, step.correction), background_at(objective_, step),
          step};
}

Task Engine::task_for(const Camera& camera, Vec3f background) const {
  check(camera);
  return {camera, background, {.sh_degree = executor_->sh_degree()}};
}

void Engine::run_steps(std::span<const Step> steps, Job job, Profile* profile, StepsRun& run) {
  const auto tasks = mapped(steps, [&](const Step& step) { return task_for(step); });
  job.profile = profile;
  try {
    for (size_t done = 0; done < tasks.size();) {
      for (const Outcome& outcome : device().run(job, std::span(tasks).subspan(done))) {
        ++done;
        run.losses.push_back(outcome.loss);
        if (profile == nullptr) continue;
        ++profile->steps;
        profile->visible += outcome.visible;
        profile->pairs += outcome.pairs;
      }
    }
  } catch (const PhotoError&) {
    run.failure = std::current_exception();
  }
}

StepsRun Engine::try_train(std::span<const Step> steps, const ExtraLoss& extra) {
  check(steps, views_.size(), executor_->sh_degree());
  Profile* profile = executor_->options.is("profile", "true") ? &training_profile_ : nullptr;
  StepsRun run;
  const auto job_of = [&](const Step& step, const LayerArrays<const float>& given) {
    Objective objective = objective_;
    for (int term = 0; term < kTermCount; ++term) {
      if (has(step.idle_terms, term)) objective.terms.of[term] = 0;
    }
    return job_for(Work::update, objective, given);
  };
  if (!extra.evaluate) {
    for (auto first = steps.begin(); first != steps.end() && !run.failure;) {
      const auto end = std::find_if(first, steps.end(), [&](const Step& step) {
        return step.idle_terms != first->idle_terms;
      });
      run_steps({first, end}, job_of(*first, {}), profile, run);
      first = end;
    }
    return run;
  }
  for (const Step& step : steps) {
    const Task task = task_for(step);
    ExtraLoss::Value value;
    try {
      value = extra.evaluate(step, task.camera,
                             [&](const LayerArrays<float>& layers) { draw(task, layers); });
    } catch (...) {
      return {std::move(run.losses), std::current_exception()};
    }
    // The step draws again, which is cheap beside the caller's work and keeps it one recording.
    run_steps({&step, 1}, job_of(step, value.gradients), profile, run);
    if (run.failure) break;
    run.losses.back().total += value.loss;
  }
  return run;
}

std::vector<LossValue> Engine::train(std::span<const Step> steps, const ExtraLoss& extra) {
  StepsRun run = try_train(steps, extra);
  if (run.failure) std::rethrow_exception(run.failure);
  return std::move(run.losses);
}

Profile Engine::profile(std::span<const Step> steps) {
  check(steps, views_.size(), executor_->sh_degree());
  Profile sums;
  StepsRun run;
  run_steps(steps, job_for(Work::update, objective_), &sums, run);
  if (run.failure) std::rethrow_exception(run.failure);
  return sums;
}

void Engine::draw(std::span<const Task> tasks, uint32_t layers) {
  run_all(device(), {{.layers = layers, .standard = true}}, tasks);
}

void Engine::draw(const Task& task, const LayerArrays<float>& layers) {
  draw({&task, 1}, layers_of(layers));
  for (int layer = 0; layer < kCallerLayers; ++layer) {
    if (layers[layer] != nullptr) device().read(layer, layers[layer]);
  }
}

void Engine::render_layers(const Camera& camera, Vec3f background,
                           const LayerArrays<float>& layers) {
  draw(task_for(camera, background), layers);
}

void Engine::render_unread(std::span<const Camera> cameras, Vec3f background) {
  const auto tasks =
      mapped(cameras, [&](const Camera& each) { return task_for(each, background); });
  draw(tasks, bit(kColourLayer));
}

Image Engine::render(const Camera& camera, Vec3f background) {
  const Task task = task_for(camera, background);
  Image image(camera.width, camera.height);
  draw(task, {values_of(image)});
  return image;
}

Photo Engine::render_photo(const Camera& camera, Vec3f background) {
  render_unread({&camera, 1}, background);
  return device().read_photo();
}

DepthMap Engine::render_depth(const Camera& camera) {
  Task task = task_for(camera, {});
  task.step.sh_degree = 0;
  Image layer(camera.width, camera.height);
  draw(task, {nullptr, values_of(layer)});
  DepthMap map{{camera.width, camera.height}, {camera.width, camera.height}};
  for (size_t i = 0; i < layer.pixels.size(); ++i) {
    const Vec3f sums = layer.pixels[i];
    map.depth.pixels[i] = sums.y > 0 ? sums.x / sums.y : 0;
    map.alpha.pixels[i] = sums.y;
  }
  return map;
}

void Engine::render_medians(const Camera& camera, const Medians& out) {
  Task task = task_for(camera, {});
  task.step.sh_degree = 0;
  draw({&task, 1}, 0);
  device().read_medians(out);
}

Gradients Engine::gradients(int view, const LayerArrays<const float>& given) {
  check_view(view, views_.size());
  Task task = task_for(views_[view].camera, objective_.background);
  task.step.view = view;
  const Job job =
      job_for(Work::gradients, {.loss = objective_.loss, .terms = objective_.terms}, given);
  return {run_all(device(), job, {&task, 1}).front().loss, device().read_gradients()};
}

TileLists Engine::tile_lists(int view) {
  check_view(view, views_.size());
  const Task task = task_for(views_[view].camera, {});
  run_all(device(), {}, {&task, 1});
  return device().read_tile_lists();
}

}  // namespace splat

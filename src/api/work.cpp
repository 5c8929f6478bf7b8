// Scores, draws and times a model that is in memory.
#include <mutex>

#include "api/caller.h"
#include "api/internals.h"
#include "bench/jobs.h"
#include "config/effect.h"
#include "data/reposing.h"
#include "run/inputs.h"
#include "run/scoring.h"
#include "train/engines.h"

namespace splat::v1 {
namespace {

// The dataset in the model's frame, holding out no photo that the model was trained on.
Dataset::State fitted_to(const Model& model, const Splats& splats, const Dataset& dataset,
                         Caller& caller) {
  Dataset::State state = dataset.state();
  History history = history_from_json(model.history);
  history.origin = origin_of(model);
  splat::Dataset& contents = state.contents;
  contents.warnings.clear();
  if (history.record && contents.capture &&
      is_in_another_frame(*contents.capture, *history.record)) {
    contents = open_dataset_of(history, state.path, state.settings, Decode::both);
  }
  hold_out_only_unseen(contents, history);
  fit_to_model(contents, splats, history);
  caller.warn_all(contents.warnings);
  return state;
}

}  // namespace

Scores evaluate(const Model& model, const Dataset& dataset, const Options& options,
                std::optional<Split> split, const EvalJob& job) {
  require_effect(job.model.empty() && job.data.empty() && job.split.empty(),
                 "a path or the job's split", "with a model that is loaded");
  const SettingSources sources = sources_of(options, &model);
  const Settings settings =
      with_data_of(&dataset, load_settings(sources, Purpose::evaluate), sources);
  const Splats splats = checked(model);
  Caller caller(options);
  Scorer scorer(job, {{}, dataset.state().path, {{"--config", sources.config}}}, caller);
  const Dataset::State state = fitted_to(model, splats, dataset, caller);
  const std::span<const splat::View> views = split ? state.views(*split) : held_out(state.contents);
  if (views.empty() &&
      held_out(state.contents).size() < held_out(dataset.state().contents).size()) {
    throw UsageError(
        "the model was trained on the dataset's held-out photos; name the split train");
  }
  if (views.empty()) {
    throw UsageError(split ? "that split of the dataset has no views"
                           : "the dataset has no held-out views; load it with data.eval, or name "
                             "the split");
  }
  return caller.run(settings.threads, [&] {
    return scorer.score(*viewing_engine(splats, settings), splats.sh_degree, views,
                        background_of(settings),
                        response_of(state.contents, history_from_json(model.history)));
  });
}

struct Renderer::State {
  std::unique_ptr<Engine> engine;
  Vec3f background{};
  int threads = 0;
  std::mutex mutex;
};

Renderer::Renderer(const Model& model, const Options& options) : state_(std::make_shared<State>()) {
  const SettingSources sources = sources_of(options, &model);
  const Settings settings = with_data_of(nullptr, load_settings(sources, Purpose::render), sources);
  state_->engine =
      with_threads(settings.threads, [&] { return viewing_engine(checked(model), settings); });
  state_->threads = settings.threads;
  state_->background = background_of(settings);
}

std::vector<float> Renderer::render(const Camera& camera) const {
  const std::scoped_lock lock(state_->mutex);
  const Image image = with_threads(
      state_->threads, [&] { return state_->engine->render(checked(camera), state_->background); });
  const auto* first = reinterpret_cast<const float*>(image.pixels.data());
  return {first, first + 3 * image.pixels.size()};
}

Depth Renderer::depth(const Camera& camera) const {
  const std::scoped_lock lock(state_->mutex);
  DepthMap map =
      with_threads(state_->threads, [&] { return state_->engine->render_depth(checked(camera)); });
  return {std::move(map.depth.pixels), std::move(map.alpha.pixels)};
}

Report bench(const Model& model, const Dataset& dataset, const Options& options, BenchJob job) {
  require_effect(job.model.empty() && job.data.empty(), "a path", "with a model that is loaded");
  job.data = dataset.state().path;
  const SettingSources sources = sources_of(options, &model);
  std::vector<Settings> arms = bench::arms_of(job, sources);
  for (Settings& arm : arms) arm = with_data_of(&dataset, arm, sources);
  Splats splats = checked(model);
  Caller caller(options);
  const Dataset::State state = fitted_to(model, splats, dataset, caller);
  return caller.run(arms.front().threads, [&] {
    return bench::run_loaded(job, arms, std::move(splats), state.contents, caller);
  });
}

}  // namespace splat::v1

// What needs an engine.
#include <mutex>

#include "api/internals.h"
#include "base/threads.h"
#include "bench/report/report.h"
#include "data/reposing.h"
#include "run/inputs.h"
#include "train/cpu_plan.h"
#include "train/engines.h"
#include "train/trainer.h"

namespace splat::v1 {
namespace {

void poll(const Options& options) {
  if (options.poll) options.poll();
}

// A few views at a time, so that `poll` is soon called again.
Scores score(Engine& engine, std::span<const splat::View> views, const Settings& settings,
             const Options& options) {
  const size_t batch = is_gpu(engine.kind()) ? 32 : 1;
  Scores scores;
  for (size_t first = 0; first < views.size(); first += batch) {
    poll(options);
    const auto some = views.subspan(first, std::min(batch, views.size() - first));
    for (const auto& view : splat::evaluate(engine, some, background_of(settings)).views) {
      scores.views.push_back({view.name, view.psnr, view.ssim});
      scores.psnr += view.psnr / static_cast<double>(views.size());
      scores.ssim += view.ssim / static_cast<double>(views.size());
    }
  }
  return scores;
}

Trained train_on(const splat::Dataset& loaded, const Settings& asked, const Options& options,
                 const std::function<bool(const Progress&)>& callback) {
  const std::unique_ptr<Engine> engine = make_engine(engine_request(asked));
  Settings settings = asked;
  splat::Dataset contents = sized_for_training(loaded, settings, engine->kind());
  const std::optional<History> earlier = history_of_start(settings);
  contents.warnings.clear();
  hold_out_only_unseen(contents, earlier.value_or(History()));
  warn_of(options.warn, contents.warnings);
  History history{.record = record_of(contents, earlier), .origin = contents.origin};
  const auto note = [&](const std::string& text) { warn_of(options.warn, {&text, 1}); };
  if (const auto text = cpu_fallback_note(settings, engine->kind())) note(*text);
  const auto announce = [&](const Settings& planned) {
    const Plan plan{asked, planned, contents.train, engine->kind()};
    if (plan.is_cut_down()) note("Training with " + plan.summary() + ".");
    warn_of(options.warn, plan.notes());
  };

  const auto model = keeping_threads(
      std::function([&] { return published(engine->splats(), settings, history); }));
  bool stopped = false;
  const auto progress = [&](const LogRow& row) {
    poll(options);
    stopped = callback && !callback({row.step, row.splats, row.progress, row.seconds, row.loss,
                                     row.psnr, model});
  };
  const std::optional<Splats> given = given_splats(settings, contents, note);
  const TrainReport report = fit(
      *engine, contents, settings,
      {.progress = progress, .note = note, .planned = announce, .stop = [&] { return stopped; }},
      {.model = given ? &*given : nullptr});
  history.refined = report.refined;
  Trained trained{.model = model(),
                  .finished = report.finished,
                  .steps = report.steps,
                  .train_seconds = report.train_seconds,
                  .device = std::string(name_of(engine->kind())),
                  .config = to_toml(report.settings)};
  for (const auto& [name, camera, gain] : report.refined) {
    trained.refined.push_back({name, published(camera), {gain.x, gain.y, gain.z}});
  }
  if (const auto views = held_out(contents); !views.empty()) {
    trained.scores = score(*engine, views, settings, options);
  }
  return trained;
}

// The setting `threads` is not to limit what the caller's own functions do.
Options for_callers_threads(Options options) {
  options.warn = keeping_threads(options.warn);
  options.poll = keeping_threads(options.poll);
  return options;
}

// The dataset in the model's frame, holding out no photo that the model was trained on.
Dataset::State fitted_to(const Model& model, const Splats& splats, Dataset::State state,
                         const Options& options) {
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
  warn_of(options.warn, contents.warnings);
  return state;
}

}  // namespace

Scores evaluate(const Model& model, const Dataset& dataset, const Options& options,
                std::optional<Split> split) {
  const Settings settings = settings_of(sources_of(options, &model), Purpose::evaluate, &dataset);
  const Splats splats = checked(model);
  const Dataset::State state = fitted_to(model, splats, dataset.state(), options);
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
  return with_threads(settings.threads, [&, options = for_callers_threads(options)] {
    return score(*viewing_engine(splats, settings), views, settings, options);
  });
}

Trained train(const Dataset& dataset, const Options& options,
              const std::function<bool(const Progress&)>& callback) {
  const SettingSources sources = sources_of(options);
  const Settings settings = settings_of(sources, Purpose::train, &dataset);
  const splat::Dataset& contents = dataset.state().contents;
  check_effects(sources, contents);
  return with_threads(settings.threads, [&, options = for_callers_threads(options),
                                         callback = keeping_threads(callback)] {
    return train_on(contents, settings, options, callback);
  });
}

struct Renderer::State {
  std::unique_ptr<Engine> engine;
  Vec3f background{};
  int threads = 0;
  std::mutex mutex;
};

Renderer::Renderer(const Model& model, const Options& options) : state_(std::make_shared<State>()) {
  const Settings settings = settings_of(sources_of(options, &model), Purpose::render, nullptr);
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

std::string bench_json(const Model& model, const Dataset& dataset, const Options& options,
                       const std::string& against) {
  const SettingSources sources = sources_of(options, &model);
  std::vector settings{settings_of(sources, Purpose::replay, &dataset)};
  if (!against.empty()) {
    settings.push_back(bench::load_arm_b(sources, against, Purpose::replay));
    settings.back().data = settings.front().data;
  }
  Splats splats = checked(model);
  const Dataset::State state = fitted_to(model, splats, dataset.state(), options);
  const bench::Workload workload{std::move(splats), bench::replay_views(state.contents.train),
                                 settings.front().seed, keeping_threads(options.poll)};
  if (workload.splats.size() == 0 || workload.views.empty()) {
    throw UsageError("a replay needs a model with splats and a dataset with training views");
  }
  return with_threads(settings.front().threads, [&] {
    bench::Context context{.arms = bench::make_arms(settings),
                           .splats = workload.splats.size(),
                           .views = workload.views.size()};
    const bench::Arm& a = context.arms.front();
    context.other_processes = other_processes(a.device);
    if (against.empty()) return to_json(context, measure_speed(a, workload));
    return to_json(context, compare_speed(a, context.arms.back(), workload));
  });
}

}  // namespace splat::v1

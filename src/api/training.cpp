#include "api/caller.h"
#include "api/internals.h"
#include "config/effect.h"
#include "viewer/jobs.h"

namespace splat::v1 {
namespace {

splat::ExtraLoss extra_loss_of(Run& run, const Options& options) {
  if (!options.extra_loss) return {};
  const EngineKind kind = run.device().kind;
  const bool is_fixed_point =
      is_gpu(kind) && holds(run.engine().backend(), {"deterministic", "true"});
  return {[&run, kind, is_fixed_point, loss = options.extra_loss](
              const Step& step, const splat::Camera& camera, const splat::ExtraLoss::Draw& draw) {
    // Such sums hold 2³¹ of the loss summed over pixels and channels.
    const double steepest = 0x1p31 / (3.0 * camera.width * camera.height);
    const auto [value, gradients] =
        loss({step.number, step.view % run.dataset().train.size(), published(camera),
              kind == EngineKind::cuda ? run.device().index : std::nullopt,
              is_fixed_point ? std::optional(steepest) : std::nullopt, draw});
    return splat::ExtraLoss::Value{value, gradients};
  }};
}

Trained train_loaded(Run& run, viewer::RunPage& page, Caller& caller, const Options& options,
                     const Callback& callback, const std::function<Model()>& model) {
  bool is_ended = false;
  const auto progress = [&](const LogRow& row) {
    if (!callback) return;
    caller.guard([&] {
      is_ended =
          !callback({row.step, row.splats, row.progress, row.seconds, row.loss, row.psnr, model});
    });
  };
  TrainHooks hooks{.progress = progress,
                   .stop = [&] { return is_ended; },
                   .extra_loss = extra_loss_of(run, options)};
  page.attach(run, hooks);
  RunResult result;
  try {
    result = run.train(hooks);
  } catch (const Error& error) {
    // The caller's own exception is about to take its place, and it may say where the model went.
    if (caller.has_thrown()) caller.warn(error.what());
    throw;
  }

  const TrainReport& report = result.report;
  Trained trained{.model = model(),
                  .finished = report.finished,
                  .steps = report.steps,
                  .train_seconds = report.train_seconds,
                  .device = std::string(name_of(run.device().kind)),
                  .config = to_toml(report.settings),
                  .folder = run.folder(),
                  .report = result.summary};
  for (const auto& [name, camera, gain] : report.refined) {
    trained.refined.push_back({name, published(camera), {gain.x, gain.y, gain.z}});
  }
  if (const auto views = held_out(run.dataset()); !views.empty()) {
    trained.scores = result.scores
                         ? *result.scores
                         : splat::evaluate(run.engine(), views, background_of(run.settings()),
                                           response_of(run.dataset(), report),
                                           [&](size_t /*view*/) { caller.check(); });
  }
  return trained;
}

Trained train_any(const TrainJob& job, const Options& options, const Callback& callback,
                  const Dataset* dataset) {
  const SettingSources sources = sources_of(options);
  Run::Loader loader;
  if (dataset != nullptr) {
    loader = [&](Settings& settings) {
      settings = with_data_of(dataset, settings, sources);
      splat::Dataset contents = dataset->state().contents;
      contents.warnings.clear();  // They were given when it was opened.
      return contents;
    };
  }
  Caller caller(options);
  viewer::RunPage page(job, [&](const std::string& url) { caller.serving(url); });
  std::optional<Run> run;
  const auto model = keeping_threads(std::function(
      [&] { return published(run->engine().splats(), run->settings(), run->history()); }));
  return caller.run(threads_of(sources), [&, callback = keeping_threads(callback)] {
    run.emplace(job, sources, caller, loader, fs::current_path());
    return with_threads(run->settings().threads, [&] {
      page.load(*run);
      return train_loaded(*run, page, caller, options, callback, model);
    });
  });
}

}  // namespace

Trained train(const TrainJob& job, const Options& options, const Callback& callback) {
  return train_any(job, options, callback, nullptr);
}

Trained train(const Dataset& dataset, const Options& options, const Callback& callback,
              TrainJob job) {
  require_effect(job.data.empty(), "data", "with a dataset that is loaded");
  job.data = dataset.state().path;
  return train_any(job, options, callback, &dataset);
}

}  // namespace splat::v1

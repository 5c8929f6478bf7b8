#include "run/extending.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "config/effect.h"
#include "formats/models/model.h"
#include "model/edit.h"
#include "run/metrics.h"
#include "splat/error.h"
#include "train/stage_fits.h"
#include "train/training_views.h"

namespace splat {
namespace {

// The inverse of Camera::moved.
ViewFit fit_between(const Camera& given, const RefinedView& refined) {
  const auto& [x, y, z] = refined.camera.rotation;
  const Mat3<double> by{given.rotation * x, given.rotation * y, given.rotation * z};
  const Quat<double> q = quaternion_of(by, 1);
  return {refined.gain, (2 / q.w * Vec3d{q.x, q.y, q.z}).as<float>(),
          (refined.camera.translation - by * given.translation).as<float>()};
}

// The record's `seen` also has what the run that it started from had seen.
bool trains_on_the_same(const Dataset& dataset, const PhotoRecord& record) {
  std::set<PhotoId> present;
  for (const auto* split : {&dataset.train, &dataset.val, &dataset.test}) {
    for (const View& view : *split) present.insert(view.id);
  }
  const auto is_trained = [&](PhotoId id) { return record.seen.trained().contains(id); };
  const auto is_lost = [&](PhotoId id) { return is_trained(id) && !present.contains(id); };
  return std::ranges::all_of(dataset.train, is_trained, &View::id) &&
         std::ranges::none_of(record.shots, is_lost, &Shot::id);
}

}  // namespace

bool plan_extension(const RunFolder& run, Start& start) {
  const std::vector<Assignment> typed = start.sources.typed();
  if (std::ranges::count(typed, "steps", &Assignment::key) == 0 || !run.has(kModelFile) ||
      !run.has(kMetricsFile) || !run.has(kConfigFile)) {
    return false;
  }
  SettingSources sources = start.sources;
  Settings& base =
      sources.base.emplace(from_toml(read_text(run / kConfigFile), (run / kConfigFile).string()));
  Settings settings = load_settings(sources, Purpose::train);
  const Metrics done = read_metrics(run.path()).value();
  if (settings.steps <= done.steps) return false;
  const double progress = static_cast<double>(done.steps) / static_cast<double>(settings.steps);
  require_effect(
      settings.max_splats <= base.max_splats || progress < settings.density.until, "--max-splats",
      fmt::format(": the run is past its densification, unless it takes over {:.0f} steps",
                  static_cast<double>(done.steps) / settings.density.until));
  base.steps = settings.steps;
  base.pace = settings.pace;
  base.max_splats = settings.max_splats;
  require_same_settings(base, settings);
  // The model is past these, however early in the longer schedule it stands.
  settings.schedule.sh_every = 0;
  settings.schedule.coarse_factor = 1;
  start.settings = settings;
  return true;
}

Checkpoint reopened(const History& history, const Dataset& dataset, const Settings& settings,
                    Engine& engine) {
  const Metrics done = read_metrics(history.run).value();
  engine.set_splats(read_model(history.run / kModelFile));
  const auto step = static_cast<uint32_t>(done.steps);
  const auto count = static_cast<uint32_t>(engine.count());
  Checkpoint checkpoint{.config = to_toml(plan(settings, dataset.train, engine.kind())),
                        .dataset_key = training_key(dataset),
                        .position = {.step = step,
                                     .train_seconds = done.train_seconds,
                                     .density = {.first_count = count,
                                                 .sorted_count = count,
                                                 .window_start = step,
                                                 .epoch_origin = step,
                                                 .last_tick = step}},
                        .state = engine.save(),
                        .stages = StageFits::saved_of(done.image_stages),
                        .adam_origin = step,
                        .has_extra_loss = done.has_extra_loss};
  if ((history.record && !trains_on_the_same(dataset, *history.record)) ||
      (!history.refined.empty() &&
       !std::ranges::equal(history.refined, dataset.train, {}, &RefinedView::name, &View::name))) {
    throw UsageError("cannot resume: the photos are not those of the run");
  }
  for (size_t i = 0; i < history.refined.size(); ++i) {
    checkpoint.views.push_back(fit_between(dataset.train[i].camera, history.refined[i]));
  }
  return checkpoint;
}

void extend(const RunFolder& run, const Start& start, Observer& observer) {
  const fs::path kept = run / fmt::format("step-{}", start.checkpoint->position.step);
  // With no metrics.json the run is unfinished, so that goes first.
  std::vector<fs::path> results{run / kMetricsFile, run / kModelFile, run / kPreviewFile,
                                run / kLogFile, run / kChartFile};
  for (const std::string_view ending : export_endings()) {
    const fs::path file = export_path(run.path(), std::string(ending));
    if (fs::exists(file) && run_of(file) != file) results.push_back(file);
  }
  std::vector<fs::path> files{run / kConfigFile, run / kPhotosFile, run / kJobFile,
                              run / kCheckpointFile};
  std::ranges::copy(results, std::back_inserter(files));
  std::erase_if(files, [](const fs::path& file) { return !fs::is_regular_file(file); });
  // What is there already must be from an attempt that was cut short.
  for (const fs::path& file : results) {
    const fs::path copy = kept / file.filename();
    if (fs::exists(copy) && fs::exists(file) && read_file(copy) != read_file(file)) {
      throw Error(copy.string() + " is in the way, and is not this run's; move it");
    }
  }
  make_folder(kept);
  for (const fs::path& file : files) {
    if (!fs::exists(kept / file.filename())) write_file(kept / file.filename(), read_file(file));
  }
  write_checkpoint(run / kCheckpointFile, *start.checkpoint);
  write_job(run.path(), {start.job.exports});
  for (const fs::path& file : results) fs::remove(file);
  observer.note("The run as it had finished is kept in " + kept.string());
}

}  // namespace splat

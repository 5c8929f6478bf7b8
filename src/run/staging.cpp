#include "run/staging.h"

#include <fmt/format.h>

#include "run/metrics.h"
#include "splat/error.h"

namespace splat {

std::string title_of(const fs::path& model) {
  fs::path path = run_of(fs::absolute(model).lexically_normal());
  if (!path.has_filename()) path = path.parent_path();
  return fs::is_directory(path) ? path.filename() : path.stem();
}

WriteOptions staging_of(const fs::path& model, const Settings& settings, const Dataset& dataset,
                        const Scenery& scenery, SkyMark sky) {
  const std::vector<View> views = without_outlying(dataset.train);
  WriteOptions options = notes_of(settings, dataset.origin, sky);
  options.title = title_of(model);
  options.home = pose_at(views.front().camera, layout_of(views, scenery), scenery);
  return options;
}

WriteOptions staging_of(const fs::path& path, const Settings& settings, const OpenedModel& model,
                        std::optional<Vec3d> up, Observer& observer) {
  const std::optional<Orbit> own = orbit_of_run(model, observer);
  WriteOptions options = notes_of(settings, model.history.origin, model.history.sky);
  options.title = title_of(path);
  options.home =
      own ? *own : orbit_of(model.state.splats, normalized(up.value_or(Vec3d{0, -1, 0})));
  return options;
}

std::optional<Orbit> orbit_of_run(const OpenedModel& model, Observer& observer) {
  const History& history = model.history;
  if (history.run.empty()) return std::nullopt;
  const std::optional<Metrics> metrics = read_metrics(history.run);
  if (metrics && !history.is_from_0_1) return metrics->orbit;
  // The run has none yet, or one that may miss the scene.
  try {
    const Dataset dataset =
        open_dataset_for(model, {}, model.settings.value_or(default_settings()), Decode::nothing);
    const Splats& splats = model.state.splats;
    const std::unique_ptr<Engine> engine = make_engine({.kind = EngineKind::cpu});
    engine->set_splats(splats);
    if (!dataset.train.empty()) return orbit_of(dataset.train, Scenery(splats), *engine);
  } catch (const Error& error) {
    if (!metrics)
      observer.warn(fmt::format("{}; the view is chosen without the run's cameras", error.what()));
  }
  return metrics ? std::optional(metrics->orbit) : std::nullopt;
}

}  // namespace splat

#include "run/staging.h"

#include <fmt/format.h>

#include "formats/models/sog.h"
#include "run/metrics.h"
#include "run/run_folder.h"
#include "scene/orbit.h"
#include "splat/error.h"

namespace splat {

std::string title_of(const fs::path& model) {
  fs::path path = run_of(fs::absolute(model).lexically_normal());
  if (!path.has_filename() || path.filename() == sog::kIndexName) path = path.parent_path();
  return fs::is_directory(path) ? path.filename() : path.stem();
}

Site site_of(const OpenedModel& model, Cameras cameras, Observer& observer, const fs::path& data) {
  const History& history = model.history;
  if (history.run.empty()) return {};
  const std::optional<Metrics> metrics = read_metrics(history.run);
  Site site;
  if (metrics) {
    const Orbit& orbit = metrics->orbit;
    const Vec3d up = normalized(orbit.up);
    site = {metrics->world.value_or(World{World::Source::cameras, up,
                                          across(up, orbit.centre - orbit.eye), orbit.centre}),
            orbit};
  }
  // Version 0.1.0 stored no world frame, and an orbit that may miss the scene.
  const bool is_stored = metrics && metrics->world;
  // Photos that were given in memory are no longer there.
  if ((data.empty() && history.data.empty()) || (is_stored && cameras == Cameras::unwanted))
    return site;
  Dataset dataset;
  try {
    dataset =
        open_dataset_for(model, data, model.settings.value_or(default_settings()), Decode::nothing);
  } catch (const Error& error) {
    observer.warn(fmt::format("{}; going on without the run's cameras", error.what()));
  }
  if (dataset.train.empty()) return site;
  if (!is_stored) {
    const Splats& splats = model.state.splats;
    const std::unique_ptr<Engine> engine = make_engine({.kind = EngineKind::cpu});
    engine->set_splats(splats);
    site.world = world_of(dataset, splats);
    site.orbit = orbit_of(dataset.train, site.world.up, Scenery(splats), *engine);
  }
  site.views = std::move(dataset.train);
  return site;
}

fs::path edits_file_of(const fs::path& model) {
  const fs::path run = run_of(model);
  return fs::is_directory(run) ? run / kEditsFile : fs::path(model.string() + ".edits.json");
}

}  // namespace splat

#include "run/finishing.h"

#include <algorithm>

#include "base/errors.h"
#include "base/files.h"
#include "base/threads.h"
#include "formats/images/image_io.h"
#include "formats/models/model.h"
#include "run/inputs.h"
#include "run/keeping.h"
#include "run/metrics.h"
#include "run/pictures.h"
#include "run/staging.h"
#include "scene/orbit.h"

namespace splat {
namespace {

// `write_first` and the exports run while the engine renders and the cores score.
std::optional<Scores> write_rest(const Ending& ending, const Splats& splats, bool keep_metrics,
                                 const std::function<void()>& write_first) {
  const RunFolder& run = ending.run;
  std::vector<std::string> warnings;
  auto world = in_background([&] { return world_of(ending.dataset, splats); });
  std::future<std::string> models;
  // If this thread throws, the promise ends first, and so frees the one that waits for it.
  std::promise<Site> site;
  models = in_background([&, coming = site.get_future().share()] {
    write_first();
    std::error_code ignored;
    fs::remove(run / kUnfinishedFile, ignored);
    if (!ending.settings.checkpoint) remove_checkpoint(run);
    return write_exports(ending, splats, coming, warnings);
  });
  const Vec3f background = background_of(ending.settings);
  const std::span<const View> scored = held_out(ending.dataset);
  const Photo sheet =
      preview(scored.empty() ? ending.dataset.train : scored, background,
              [&](const Camera& camera) { return ending.engine.render(camera, background); });
  auto picture =
      in_background([&] { return failure_of([&] { write_render(run / kPreviewFile, sheet); }); });
  std::optional<Scores> scores;
  if (!scored.empty()) {
    scores = evaluate(ending.engine, scored, background,
                      response_in_metrics(ending.dataset, ending.job.metrics));
  }
  const World frame = world.get();
  const Orbit orbit = orbit_of(ending.dataset.train, frame.up, Scenery(splats), ending.engine);
  site.set_value({frame, orbit, ending.dataset.train});
  if (!frame.gps_fault.empty())
    ending.observer.warn("the photos' GPS is not used: " + frame.gps_fault);
  const std::string exports_failure = models.get();
  const std::string picture_failure = picture.get();
  ending.observer.warn_all(warnings);
  const std::string metrics = ending.observer.with_warnings(
      scored_metrics(ending.job.metrics, scores, orbit, frame, ending.observer.seconds()));
  const std::string metrics_failure = failure_of([&] {
    if (!keep_metrics) write_file(run / kMetricsFile, metrics);
  });
  for (const std::string& failure : {metrics_failure, exports_failure, picture_failure}) {
    if (!failure.empty()) fail_after_model(run, failure);
  }
  return scores;
}

}  // namespace

std::string write_exports(const Ending& ending, const Splats& splats,
                          const std::shared_future<Site>& site,
                          std::vector<std::string>& warnings) {
  std::string first;
  for (const std::string& format : ending.job.exports) {
    const fs::path& run = ending.run.path();
    const std::string failure = failure_of([&] {
      const fs::path file = export_path(run, format);
      WriteOptions notes =
          notes_of(ending.settings, ending.dataset.origin, sky_in_metrics(ending.job.metrics));
      if (format == "html") {
        Handover page{splats, notes, site.get()};
        page.stage_page();
        notes = std::move(page.notes);
        notes.page.title = title_of(run);
      }
      std::ranges::move(write_model(file, splats, notes), std::back_inserter(warnings));
    });
    if (first.empty()) first = failure;
  }
  return first;
}

void fail_after_model(const RunFolder& run, const std::string& failure) {
  throw work_error("{}; the model is safe in {}", failure, (run / kModelFile).string());
}

bool is_complete(const RunFolder& run, const StoredJob& job) {
  return run.has(kMetricsFile) && run.has(kPreviewFile) &&
         std::ranges::all_of(job.exports, [&](const std::string& ending) {
           return fs::is_regular_file(export_path(run.path(), ending));
         });
}

std::optional<Scores> finish(const Ending& ending, const Splats& splats,
                             const TrainReport& report) {
  const RunFolder& run = ending.run;
  return write_rest(ending, splats, false, [&] {
    // The job goes first, so that a run that has its model never needs to train again.
    const std::string failure = failure_of([&] {
      write_file(run / kConfigFile, to_toml(report.settings));
      write_file(run / kLogFile, log_csv(report.log));
      write_file(run / kChartFile, chart_svg(report.log));
      write_job(run.path(), ending.job);
    });
    write_or_rescue(run / kModelFile, splats,
                    notes_of(ending.settings, ending.dataset.origin, report.sky));
    if (!failure.empty()) fail_after_model(run, failure);
  });
}

std::optional<Scores> complete(Ending ending, const Splats& splats) {
  std::erase_if(ending.job.exports, [&](const std::string& format) {
    return fs::is_regular_file(export_path(ending.run.path(), format));
  });
  return write_rest(ending, splats, ending.run.has(kMetricsFile), [] {});
}

}  // namespace splat

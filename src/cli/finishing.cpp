#include "cli/finishing.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "base/files.h"
#include "cli/console.h"
#include "cli/keeping.h"
#include "cli/results.h"
#include "cli/showing.h"
#include "formats/images/image_io.h"
#include "formats/models/model.h"
#include "run/inputs.h"
#include "run/pictures.h"
#include "splat/error.h"
#include "viewer/export.h"

namespace splat::cli {
namespace {

namespace fs = std::filesystem;

// Gives the first failure.
std::string write_exports(const Ending& ending, const Splats& splats) {
  std::string first;
  for (const std::string& format : ending.job.exports) {
    const fs::path path = export_path(ending.run.path(), format);
    const std::string failure = failure_of([&] {
      warn_all(viewer::is_html(path)
                   ? viewer::write_html(path, splats,
                                        staging_of(ending.run.path(), ending.settings,
                                                   ending.dataset, Scenery(splats)))
                   : write_model(path, splats, notes_of(ending.settings, ending.dataset.origin)));
    });
    if (first.empty()) first = failure;
  }
  return first;
}

// `write_first` and the exports run while the engine renders and the cores score.
void write_rest(const Ending& ending, const Splats& splats, bool keep_metrics,
                const std::function<void()>& write_first) {
  const RunFolder& run = ending.run;
  auto models = std::async(std::launch::async, [&] {
    write_first();
    std::error_code ignored;
    fs::remove(run / kUnfinishedFile, ignored);
    if (!ending.settings.checkpoint) remove_checkpoint(run);
    return write_exports(ending, splats);
  });
  const Vec3f background = background_of(ending.settings);
  const std::span<const View> scored = held_out(ending.dataset);
  const Photo sheet =
      preview(ending.engine, scored.empty() ? ending.dataset.train : scored, background);
  auto picture = std::async(std::launch::async, [&] {
    return failure_of([&] { write_render(run / kPreviewFile, sheet); });
  });
  std::optional<Scores> scores;
  if (!scored.empty()) scores = evaluate(ending.engine, scored, background);
  const Orbit orbit = orbit_of(ending.dataset.train, Scenery(splats), ending.engine);
  const std::string exports_failure = models.get();
  const std::string picture_failure = picture.get();
  const std::string metrics =
      with_warnings(scored_metrics(ending.job.metrics, scores, orbit, seconds_since_launch()));
  const std::string metrics_failure = failure_of([&] {
    if (!keep_metrics) write_file(run / kMetricsFile, metrics);
  });
  for (const std::string& failure : {metrics_failure, exports_failure, picture_failure}) {
    if (!failure.empty()) fail_after_model(run, failure);
  }
}

}  // namespace

void fail_after_model(const RunFolder& run, const std::string& failure) {
  throw Error(fmt::format("{}; the model is safe in {}", failure, (run / kModelFile).string()));
}

bool is_complete(const RunFolder& run, const Job& job) {
  return run.has(kMetricsFile) && run.has(kPreviewFile) &&
         std::ranges::all_of(job.exports, [&](const std::string& ending) {
           return fs::is_regular_file(export_path(run.path(), ending));
         });
}

void finish(const Ending& ending, const Splats& splats, const TrainReport& report) {
  const RunFolder& run = ending.run;
  write_rest(ending, splats, false, [&] {
    // The job goes first, so that a run that has its model never needs to train again.
    const std::string failure = failure_of([&] {
      write_file(run / kConfigFile, to_toml(report.settings));
      write_file(run / kLogFile, log_csv(report.log));
      write_file(run / kChartFile, chart_svg(report.log));
      write_job(run.path(), ending.job);
    });
    write_or_rescue(run / kModelFile, splats, notes_of(ending.settings, ending.dataset.origin));
    if (!failure.empty()) fail_after_model(run, failure);
  });
}

void complete(Ending ending, const Splats& splats) {
  std::erase_if(ending.job.exports, [&](const std::string& format) {
    return fs::is_regular_file(export_path(ending.run.path(), format));
  });
  write_rest(ending, splats, ending.run.has(kMetricsFile), [] {});
}

}  // namespace splat::cli

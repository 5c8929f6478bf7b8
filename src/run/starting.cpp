#include "run/starting.h"

#include <algorithm>

#include "base/files.h"
#include "run/extending.h"
#include "run/finishing.h"
#include "sfm/import/source.h"
#include "splat/error.h"
#include "train/trainer.h"

namespace splat {
namespace {

// Empty for data that has poses of its own.
std::string key_of_kept(const fs::path& data) {
  const auto source = data.empty() ? std::nullopt : capture::find_source(data);
  const auto kept = source ? capture::find_kept(*source) : std::nullopt;
  return kept ? kept->record.id() : "";
}

}  // namespace

void reopen(const RunFolder& run, Start& start, Observer& observer) {
  require_merged(run.path());
  StoredJob& job = start.job;
  const std::vector<std::string> typed = std::exchange(job, read_job(run.path())).exports;
  job.add_exports(typed);
  start.is_extended = plan_extension(run, start);
  if (start.is_extended) {
    start.history = history_of(run.path());
    return;
  }
  std::optional<Settings>& base = start.sources.base;
  if (!job.metrics.empty() && run.has(kModelFile)) {
    base = from_toml(job.config, (run / kJobFile).string());
    // A checkpoint of the last step can be resumed as any other, with nothing left to train.
    if (base->checkpoint && run.has(kCheckpointFile))
      start.checkpoint = read_checkpoint(run / kCheckpointFile);
    const double steps = JsonReader(run / kJobFile, job.metrics).member("steps").number();
    start.is_trained = !start.checkpoint || start.checkpoint->position.step != steps;
  }
  if (start.is_trained ? is_complete(run, job)
                       : run.has(kMetricsFile) && !run.has(kCheckpointFile)) {
    throw UsageError(
        run.path().string() +
        " is a finished run; there is nothing to resume, unless --steps asks for more");
  }
  if (start.is_trained) {
    start.checkpoint.reset();
    observer.note("The model is trained, so only the run's other files are written.");
  } else if (run.has(kCheckpointFile)) {
    if (!start.checkpoint) start.checkpoint = read_checkpoint(run / kCheckpointFile);
    base = from_toml(start.checkpoint->config, (run / kCheckpointFile).string());
  } else {
    observer.note("The run stopped before its first checkpoint, so it starts again.");
    base = from_toml(read_text(run / kConfigFile), (run / kConfigFile).string());
  }
  if (start.is_trained || start.checkpoint || run.has(kPhotosFile))
    start.history = history_of(run.path());
  start.settings = load_settings(start.sources, Purpose::train);
  if (!start.is_trained) return;
  require_same_settings(*base, start.settings);
  if (!typed.empty()) write_job(run.path(), job);
}

void record_start(const RunFolder& run, const Start& start, const fs::path& data,
                  std::optional<PhotoRecord> record, const Settings& planned) {
  write_job(run.path(), {start.job.exports});
  // A run of 0.1.0 has no record and stays so, as its photos are read in that version's way.
  if (record) {
    if (!data.empty()) {
      record->data = fs::absolute(data);
      record->data_from_run = fs::proximate(data, run.path());
    }
    if (!start.history) {
      const std::string& from = planned.seeding.model;
      if (!from.empty()) record->started_from = fs::absolute(from);
      if (!start.sources.config.empty()) record->config = fs::absolute(start.sources.config);
      record->import_key = start.import_key.empty() ? key_of_kept(data) : start.import_key;
    }
    write_file(run / kPhotosFile, to_json(*record));
  }
  write_file(run / kConfigFile, to_toml(planned));
}

}  // namespace splat

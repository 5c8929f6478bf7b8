// The end of a run: its model, scores, pictures and exports.
#pragma once

#include <future>

#include "run/job.h"
#include "run/observer.h"
#include "run/run_folder.h"
#include "scene/site.h"
#include "train/trainer.h"

namespace splat {

struct Ending {
  const RunFolder& run;
  Engine& engine;  // It holds the model.
  const Dataset& dataset;
  const Settings& settings;
  StoredJob job;
  Observer& observer;
};

// For a failure that came once the model was written.
[[noreturn]] void fail_after_model(const RunFolder& run, const std::string& failure);

// Whether a trained run lacks none of the files that its job asks for.
bool is_complete(const RunFolder& run, const StoredJob& job);

// Writes the job's exports. Gives the first failure.
std::string write_exports(const Ending& ending, const Splats& splats,
                          const std::shared_future<Site>& site, std::vector<std::string>& warnings);

// Writes the model of a run that has just been trained, and then does as `complete`.
std::optional<Scores> finish(const Ending& ending, const Splats& splats, const TrainReport& report);

// Writes what a trained run still lacks, with metrics.json last. A file
// that fails is an error, once all the others are written.
std::optional<Scores> complete(Ending ending, const Splats& splats);

}  // namespace splat

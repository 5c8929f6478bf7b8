// Training in memory: decoded photos in, splats out.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "formats/checkpoint.h"
#include "train/evaluate.h"
#include "train/history.h"

namespace splat {

// Any may be left empty. Time spent in `planned` and `save` is not training time.
struct TrainHooks {
  std::function<void(const LogRow&)> progress;
  std::function<void(const std::string&)> note;  // What the trainer picked, for the user.
  std::function<void(const Settings&)> planned;  // Once, with no count left on `auto`.
  std::function<bool()> stop;                    // Polled between chunks of steps.
  // Periodically, on `stop`, and at the end if Settings::checkpoint.
  std::function<void(const Checkpoint&)> save;
  std::function<bool()> save_now;  // Polled between chunks.
  // May render between chunks. Gives the seconds that it paused, which are not training time.
  std::function<double(Engine&)> between;
  std::function<void(const std::string&)> warn;  // Of what the input lacks or loses.
  double chunk_seconds = 0.2;  // About the longest that a chunk takes. Read before each.
};

struct TrainReport {
  Settings settings;     // Resolved: training with these repeats the run.
  bool finished = true;  // False after `stop`.
  uint32_t steps = 0;
  size_t splats = 0;
  double train_seconds = 0;  // From decoded photos to the final parameters on the device.
  double setup_seconds = 0;  // Of that: seeding and upload.
  double density_seconds = 0;
  double ms_per_step = 0;  // Over the last tenth of the run.
  size_t peak_device_bytes = 0;
  std::vector<LogRow> log;
  std::vector<RefinedView> refined;  // Empty unless exposures or poses were fitted.
};

// Throws UsageError if a setting that shapes the model is not the run's.
void require_same_settings(const Settings& run, const Settings& resumed);

// Trains on `dataset.train` and leaves the model in the engine. With `resume`, carries on from it,
// or throws UsageError if the photos or the settings are not the checkpoint's.
TrainReport fit(Engine& engine, const Dataset& dataset, const Settings& settings,
                const TrainHooks& hooks = {}, const Checkpoint* resume = nullptr);

struct Trained {
  Splats splats;
  std::optional<Scores> scores;  // On held_out(dataset), if there are any.
  TrainReport report;
};

// Makes an engine, fits and scores.
Trained train(const Dataset& dataset, const Settings& settings, const TrainHooks& hooks = {});

}  // namespace splat

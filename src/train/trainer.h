// Training in memory: decoded photos in, splats out.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "formats/checkpoint.h"
#include "model/sky.h"
#include "train/evaluate.h"
#include "train/part.h"

namespace splat {

// Any may be left empty. Time spent in `planned` and `save` is not training time.
struct TrainHooks {
  std::function<void(const LogRow&)> progress;
  std::function<void(const std::string&)> note;  // What the trainer picked, for the user.
  std::function<void(const Settings&)> planned;  // Once, with no count left on `auto`.
  std::function<void(SkyMark)> found_sky;        // Once, before `between`. There may be none.
  std::function<bool()> stop;                    // Polled between chunks of steps.
  // Periodically, on `stop`, when a photo or `extra_loss` fails, and at the end if
  // Settings::checkpoint.
  std::function<void(const Checkpoint&)> save;
  std::function<bool()> save_now;  // Polled between chunks.
  // May render between chunks. Gives the seconds that it paused, which are not training time.
  std::function<double(Engine&)> between;
  // Its Step::view, modulo the number of training views, is the view. Early steps may be coarser.
  ExtraLoss extra_loss;
  std::function<double()> clock;    // In seconds. If empty, it is an AwakeClock.
  std::optional<uint32_t> stop_at;  // Stops as `stop` does, once this many steps are done.
  double chunk_seconds = 0.2;       // About the longest that a chunk takes. Read before each.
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
  std::vector<RefinedView> refined;     // Empty unless exposures or poses were fitted.
  std::map<std::string, Vec3f> stages;  // The parameters that all photos share, by image stage.
  bool has_extra_loss = false;
  SkyMark sky{};
};

// For the dataset that was trained on.
Response response_of(const Dataset& dataset, const TrainReport& report);

// Throws UsageError if a setting that shapes the model is not the run's.
void require_same_settings(const Settings& run, const Settings& resumed);

// With neither, a run starts from the dataset's points.
struct Outset {
  const Checkpoint* checkpoint = nullptr;  // To carry on from.
  const Splats* model = nullptr;           // That of seeding.model, in the dataset's frame.
  const Part* part = nullptr;              // For a block, whose `model` is its first splats.
  bool will_be_cut = false;  // For a block or its coarse model. See DensityContext::depth.
};

// Trains on `dataset.train` and leaves the model in the engine. Throws UsageError if the photos or
// the settings are not the checkpoint's.
TrainReport fit(Engine& engine, const Dataset& dataset, const Settings& settings,
                const TrainHooks& hooks = {}, Outset outset = {});

struct Trained {
  Splats splats;
  std::optional<Scores> scores;  // On held_out(dataset), if there are any.
  TrainReport report;
};

// Makes an engine, fits and scores.
Trained train(const Dataset& dataset, const Settings& settings, const Splats* model = nullptr,
              const TrainHooks& hooks = {});

}  // namespace splat

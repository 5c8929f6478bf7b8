// A training run, from a video, photos or a dataset to its model, scores and exports.
#pragma once

#include "base/fs.h"
#include "raster/devices.h"
#include "run/importing.h"
#include "run/inputs.h"
#include "run/keeping.h"
#include "run/starting.h"

namespace splat {

struct RunResult {
  TrainReport report;
  // These come with a run that has finished in a folder.
  std::optional<Scores> scores;
  Report summary;  // Its JSON is metrics.json.
};

// A run is resumed with the command that started it, and so with its --sfm.
bool was_posed_by(capture::Solver solver, const fs::path& data,
                  const std::optional<History>& history);

class Run {
 public:
  // Gives a dataset that is already open, and puts what it was opened with in `settings.data`.
  using Loader = std::function<Dataset(Settings& settings)>;

  // Makes or reopens the folder. With a loader and no `job.output` there is none, and nothing is
  // written.
  // A relative folder lies in `root`, for a caller whose working folder may change meanwhile.
  Run(v1::TrainJob job, const SettingSources& sources, Observer& observer, Loader loader = {},
      const fs::path& root = {});

  // Starts the device, finds the poses if the data has none, and reads the photos.
  void load(const PoseWatch& watch, Decode decode = Decode::both);
  // After load(). The run adds its own work to the hooks. One that is stopped can be resumed.
  RunResult train(TrainHooks& hooks);

  // For a new run that is to be trained in blocks, in place of train(). The first gives up its
  // photos, for views that decode on demand. The second writes the files that make the folder a
  // run.
  void unload_photos() { open_again(Decode::on_demand); }
  void record(const Settings& planned);
  // The most splats that the device could train, whatever the photos.
  [[nodiscard]] int64_t splat_limit();

  // A resumed run brings its own, with their number of threads.
  [[nodiscard]] const Settings& settings() const { return settings_; }
  // With what was on `auto` still so.
  [[nodiscard]] const Settings& asked() const { return start_.settings; }
  [[nodiscard]] fs::path folder() const { return folder_ ? folder_->path() : ""; }
  [[nodiscard]] const Dataset& dataset() const { return dataset_; }
  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const std::optional<Checkpoint>& checkpoint() const { return start_.checkpoint; }
  // Of the model that is in the engine.
  [[nodiscard]] const History& history() const { return history_; }
  // Why the latest checkpoint failed; empty if it did not.
  [[nodiscard]] std::string save_failure() const { return keeper_ ? keeper_->failure() : ""; }

 private:
  fs::path posed_data(const std::shared_future<void>& starting, PoseWatch watch);
  void open_again(Decode decode);
  void begin(const Settings& planned);
  TrainReport fit_model(TrainHooks& hooks);
  [[nodiscard]] Report summary() const;

  v1::TrainJob job_;
  Observer& observer_;
  Loader loader_;
  std::optional<capture::Solver> solver_ = solver_named(job_.sfm);
  Start start_;
  Settings settings_;  // With the downscale that was used.
  std::optional<RunFolder> folder_;
  std::optional<History> earlier_;  // Of the model of --from.
  History history_;
  fs::path posed_;                // The dataset of a new run.
  Decode decode_ = Decode::both;  // Of that.
  Dataset dataset_;
  std::optional<Keeper> keeper_;
  std::unique_ptr<Engine> engine_;
  Device device_{};
  bool is_stopping_ = false;
  bool is_save_asked_ = false;
};

}  // namespace splat

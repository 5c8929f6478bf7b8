// Keeps a run's work safe while it trains, and when it is stopped.
#pragma once

#include <functional>
#include <string>

#include "base/fs.h"
#include "formats/models/model.h"
#include "run/observer.h"
#include "run/run_folder.h"
#include "train/trainer.h"

namespace splat {

// Gives the cause if `write` fails. A file that the model can do without must not cost the model.
std::string failure_of(const std::function<void()>& write);

// Writes a model into the run. Failing that, it writes it in TMPDIR, and throws to say so.
void write_or_rescue(const fs::path& path, const Splats& splats, const WriteOptions& notes);

// Unless it is one that the user saved.
void remove_checkpoint(const RunFolder& run);

class Keeper {
 public:
  Keeper(RunFolder& run, const Dataset& dataset, Observer& observer)
      : run_(run), dataset_(dataset), observer_(observer) {}

  // Throws if the disk has no room for the model.
  void plan(const Settings& planned);
  // Sets aside more room for a model that has no budget.
  void follow(size_t splats);
  // One that the user `asked` for also stays under a name of its own.
  void save(const Checkpoint& checkpoint, bool asked, bool is_last);
  // Why the latest checkpoint failed; empty if it did not.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  // For a run that was interrupted. Throws unless it can be resumed from that very step.
  void stop(Engine& engine, const TrainReport& report);

 private:
  void reserve(size_t splats);

  RunFolder& run_;
  const Dataset& dataset_;
  Observer& observer_;
  Settings planned_;
  size_t reserved_ = 0;
  std::string failure_;
};

}  // namespace splat

// Where `train` begins: afresh, at a checkpoint, or at a model that lacks only its other files.
#pragma once

#include <optional>

#include "base/fs.h"
#include "config/settings.h"
#include "formats/checkpoint.h"
#include "run/history.h"
#include "run/job.h"
#include "run/observer.h"
#include "run/run_folder.h"

namespace splat {

struct Start {
  SettingSources sources;
  Settings settings;
  StoredJob job;
  std::optional<History> history;  // Of a run that is resumed.
  std::optional<Checkpoint> checkpoint;
  std::string import_key;  // Of the poses that a new run has found, or found kept.
  bool is_trained = false;
  bool is_extended = false;  // A finished run that is to take more steps.
};

// For --resume: adds what the run has stored to `start`, whose sources and exports are as typed.
void reopen(const RunFolder& run, Start& start, Observer& observer);

// Writes the files from which the run can be resumed.
void record_start(const RunFolder& run, const Start& start, const fs::path& data,
                  std::optional<PhotoRecord> record, const Settings& planned);

}  // namespace splat

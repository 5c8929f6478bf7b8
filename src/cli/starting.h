// Where `train` begins: afresh, at a checkpoint, or at a model that lacks only its other files.
#pragma once

#include <optional>

#include "cli/job.h"
#include "config/settings.h"
#include "formats/checkpoint.h"
#include "run/history.h"
#include "run/run_folder.h"

namespace splat::cli {

struct Start {
  SettingSources sources;
  Settings settings;
  Job job;
  std::optional<History> history;  // Of a run that is resumed.
  std::optional<Checkpoint> checkpoint;
  bool is_trained = false;
};

// For --resume: adds what the run has stored to `start`, whose sources and exports are as typed.
void reopen(const RunFolder& run, Start& start);

// Writes the files from which the run can be resumed.
void record_start(const RunFolder& run, const Start& start, const std::filesystem::path& data,
                  const Dataset& dataset, const Settings& planned);

}  // namespace splat::cli

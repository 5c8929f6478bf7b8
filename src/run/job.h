// job.json: what `train --resume` must know beyond the checkpoint.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/fs.h"

namespace splat {

struct StoredJob {
  std::vector<std::string> exports;  // The endings of --export.
  // Once training has ended: the settings as a checkpoint has them, and metrics.json so far.
  std::string config;
  std::string metrics;

  void add_exports(std::span<const std::string> endings);  // Those that it lacks.
};

// Empty if the run has none.
StoredJob read_job(const fs::path& run);
void write_job(const fs::path& run, const StoredJob& job);

// Whether a run has been cut into blocks, and those are still to be merged.
bool awaits_merging(const fs::path& run);
// Throws UsageError for such a run.
void require_merged(const fs::path& run);

// All but that of the model itself.
std::span<const std::string_view> export_endings();
fs::path export_path(const fs::path& run, const std::string& ending);

}  // namespace splat

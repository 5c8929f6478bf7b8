// A run stopped between two steps. It belongs to no engine.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/fs.h"
#include "model/splats.h"

namespace splat {

// The state of training after a step. Loss and PSNR are means since the previous row.
struct LogRow {
  uint64_t step = 0;
  uint64_t splats = 0;
  double progress = 0;  // From 0 to 1.
  double seconds = 0;
  double loss = 0;
  double psnr = 0;  // Of the training views.

  bool operator==(const LogRow&) const = default;
};

// What density policies remember. Steps are counted from the start of the run.
struct DensityState {
  uint32_t first_count = 0;   // The splats that the run began with.
  uint32_t sorted_count = 0;  // The splats at the last spatial sort.
  uint32_t window_start = 0;  // When statistics were last cleared.
  uint32_t epoch_origin = 0;  // When the order of views last began afresh.
  uint32_t surveying = 0;     // 1 while the policy waits for statistics from every view.
  uint32_t last_tick = 0;

  bool operator==(const DensityState&) const = default;
};

// Random numbers are keyed by seed and step, so they need no state.
struct RunPosition {
  uint32_t step = 0;       // Steps done.
  uint32_t snapshots = 0;  // Models in Checkpoint::average.
  double train_seconds = 0;
  double setup_seconds = 0;
  double density_seconds = 0;
  DensityState density;

  bool operator==(const RunPosition&) const = default;
};

// What has been learnt about one photo.
struct ViewFit {
  Vec3f gain{1, 1, 1};
  Vec3f turn{}, shift{};
  std::array<float, 6> first_moments{}, second_moments{};  // Of the pose's gradient.
  uint32_t visits = 0;

  bool operator==(const ViewFit&) const = default;
};

struct Checkpoint {
  std::string config;        // As config.toml.
  uint64_t dataset_key = 0;  // A hash of the training photos and their cameras.
  RunPosition position;
  std::vector<uint32_t> pace;  // So far, in a run that follows the clock.
  std::vector<LogRow> log;
  TrainingState state;
  Splats average;
  std::vector<ViewFit> views;  // Empty unless exposures or poses are fitted.
  // What each image stage has learnt, with Adam's state, by the stage's name.
  std::map<std::string, std::vector<float>> stages{};
  uint32_t adam_origin = 0;     // The step after which the moments last began at zero.
  bool has_extra_loss = false;  // One that the library's caller computes.

  bool operator==(const Checkpoint&) const = default;
};

// By its first bytes.
bool is_checkpoint(const fs::path& path);
// Throws FileError for a damaged file or a newer version.
Checkpoint read_checkpoint(const fs::path& path);
// Leaves any earlier file whole if it fails.
void write_checkpoint(const fs::path& path, const Checkpoint& checkpoint);

}  // namespace splat

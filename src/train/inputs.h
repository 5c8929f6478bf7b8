// The MODEL and DATA of the command line.
#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "scene/dataset.h"
#include "scene/splats.h"
#include "train/settings.h"

namespace splat {

struct OpenedModel {
  // Only `splats` is filled in unless `has_optimiser_state`, which a checkpoint gives.
  TrainingState state;
  bool has_optimiser_state = false;
  // Those of the run, for a run folder or a checkpoint, with the device, the memory limit, the
  // threads and the backend back on `auto`. Meant for SettingSources::base.
  std::optional<Settings> settings;
  std::vector<std::string> warnings;
};

// A splat file, a checkpoint, or a run folder (its model if it finished, else its checkpoint).
OpenedModel open_model(const std::filesystem::path& path);

enum class Decode : uint8_t { nothing, training, held_out, both };

// Splits and scales the dataset as `settings.data` says. Views that are not asked for keep a null
// photo. A video or bare photos stand for their kept poses. An `auto` downscale is 1.
// For the last argument, see DatasetOptions.
Dataset open_dataset(const std::filesystem::path& path, const Settings& settings,
                     Decode decode = Decode::both, const PickDownscale& pick_downscale = {});

// The views that a run is scored on: the test split if there is one, else val. May be empty.
std::span<const View> held_out(const Dataset& dataset);

// Throws UsageError for a --set that training on this dataset would ignore.
void check_effects(const SettingSources& sources, const Dataset& dataset);

}  // namespace splat

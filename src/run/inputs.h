// The MODEL and DATA of the command line.
#pragma once

#include <optional>

#include "base/fs.h"
#include "config/settings.h"
#include "data/dataset_io.h"
#include "formats/models/model.h"
#include "run/history.h"
#include "run/observer.h"

namespace splat {

struct OpenedModel {
  // Only `splats` is filled in unless `has_optimiser_state`, which a checkpoint gives.
  TrainingState state;
  bool has_optimiser_state = false;
  // Those of the run, for a run's own files or a checkpoint, with the device, the memory limit, the
  // threads and the backend back on `auto`. Else the defaults with the file's background, if it
  // notes one. Meant for SettingSources::base.
  std::optional<Settings> settings;
  History history;
  ModelFormat format = ModelFormat::ply;  // Of a splat file.
  std::vector<std::string> warnings;
  std::optional<Fix> gps_origin{};  // As in ModelFile.
};

// What a file of a model that was trained with these settings notes.
WriteOptions notes_of(const Settings& settings, Vec3d origin, SkyMark sky);

// A splat file, a checkpoint, or a run folder (its model if it finished, else its checkpoint).
// The other arguments are those of read_model_file.
OpenedModel open_model(const fs::path& path, SpzAxes spz_axes = SpzAxes::rdf,
                       int sh_degree = kMaxShDegree);

// The same, for a splat file that has been read.
OpenedModel opened_model(const fs::path& path, ModelFile file);

// Follows a model's name in a warning.
inline constexpr const char* kUnknownPhotos =
    " does not say which photos it was trained on, so the held-out ones may be among them";

// Gives a run of version 0.1.0 the record that its dataset implies, if that is still there.
History with_record(History history);
// That of the model of --from.
std::optional<History> history_of_start(const Settings& settings);

// With `on_demand` every view has pixels, but none is decoded yet.
enum class Decode : uint8_t { nothing, training, held_out, both, on_demand };

// For a new run: splits and scales the dataset as `settings.data` says, holding out no photo that
// the model of --from has seen. `from` is history_of_start(). A video or bare
// photos stand for their kept poses. For `pick_downscale`, see DatasetOptions.
Dataset open_dataset(const fs::path& path, const Settings& settings,
                     const std::optional<History>& from, const PickDownscale& pick_downscale = {},
                     Decode decode = Decode::both);

// As open_dataset(), but it replaces an `auto` downscale in `settings` by what it picked.
Dataset open_for_training(const fs::path& path, Settings& settings,
                          const std::optional<History>& from, Decode decode = Decode::both);
// The same, for a dataset that was opened with `settings.data`.
Dataset sized_for_training(Dataset dataset, Settings& settings, EngineKind engine);

// The splats of seeding.model, if any, at the run's SH degree and in the dataset's frame.
std::optional<Splats> given_splats(const Settings& settings, const Dataset& dataset,
                                   Observer& observer);

// A dataset for a model that exists: with its run's cameras and held-out photos. An empty `path` is
// the run's own dataset.
Dataset open_dataset_of(const History& history, const fs::path& path, const Settings& settings,
                        Decode decode);
// That, and then fit_to_model().
Dataset open_dataset_for(const OpenedModel& model, const fs::path& path, const Settings& settings,
                         Decode decode);

// Whether a dataset's folder is one of kept poses that describe photos as they are stored.
bool needs_turning_upright(const fs::path& folder);

// Throws UsageError for a --set that training on this dataset would ignore.
void check_effects(const SettingSources& sources, const Dataset& dataset);

}  // namespace splat

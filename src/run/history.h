// What is known of how a model was made, and what follows from it for a dataset.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/fs.h"
#include "data/photo_record.h"
#include "model/splats.h"
#include "train/trainer.h"

namespace splat {

struct History {
  fs::path run;   // Empty for a file on its own.
  fs::path data;  // The run's dataset, if it names one.
  std::optional<PhotoRecord> record;
  bool is_from_0_1 = false;     // That version stored no record.
  bool trained_on_all = false;  // With no record: that it was trained without --eval.
  Vec3d origin{};
  SkyMark sky{};
  std::vector<RefinedView> refined;  // Of their cameras, only the poses hold.
  // In a checkpoint: the gain, turn and shift of each training view, in their order.
  std::vector<ViewFit> corrections;
  std::map<std::string, Vec3f> stages;  // As in TrainReport.
};

// The folder of a run's own model, export or checkpoint. Any other path stays as it is.
fs::path run_of(const fs::path& model);

// What the run that a model belongs to has stored. The model itself is not read.
History history_of(const fs::path& model);

// What a run has fitted beside its splats, from `refined`, `image_stages` and `sky`.
History fits_in(const JsonReader& json);

// For a model in memory. Empty text is an empty history. The origin is not part of it.
std::string to_json(const History& history);
History history_from_json(std::string_view text);
// The member `refined` of metrics.json.
std::string to_json(std::span<const RefinedView> refined);

// Of a run that trains on `dataset`, perhaps starting from another model.
PhotoRecord record_of(const Dataset& dataset, const std::optional<History>& start);

// Takes the photos that the model has learnt from, or is about to, out of the held-out views, with
// a warning.
void hold_out_only_unseen(Dataset& dataset, const History& history);

// What takes the model's positions into the dataset's frame. Two sets of cameras from one survey
// are each moved to the origin, by different amounts.
Vec3d shift_into(const Dataset& dataset, const Splats& splats, Vec3d origin);

// For a dataset that has been through fit_to_model().
Response response_of(const Dataset& dataset, const History& history);
// For the dataset that was trained on, from the text of metrics.json.
Response response_in_metrics(const Dataset& dataset, std::string_view metrics);

SkyMark sky_in_metrics(std::string_view metrics);

// Moves the dataset into the model's frame, and gives the training views their refined poses.
void fit_to_model(Dataset& dataset, const Splats& splats, const History& history);

}  // namespace splat

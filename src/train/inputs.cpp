#include "train/inputs.h"

#include <fmt/format.h>

#include "capture/source.h"
#include "io/checkpoint.h"
#include "io/datasets/dataset_io.h"
#include "io/files.h"
#include "io/models/model.h"
#include "io/text_reader.h"
#include "splat/error.h"
#include "train/run_folder.h"

namespace splat {
namespace {

Settings portable(Settings settings) {
  settings.device = DeviceChoice::automatic;
  settings.device_index.reset();
  settings.max_memory = 0;
  settings.threads = 0;
  settings.backend.clear();
  return settings;
}

OpenedModel open_file(const std::filesystem::path& path) {
  OpenedModel model;
  if (is_checkpoint(path)) {
    Checkpoint checkpoint = read_checkpoint(path);
    model.state = std::move(checkpoint.state);
    model.has_optimiser_state = true;
    model.settings = portable(from_toml(checkpoint.config, path.string()));
  } else {
    model.state.splats = read_model(path, &model.warnings);
  }
  return model;
}

void withhold(Dataset& dataset, size_t interval) {
  std::vector<View> kept;
  dataset.val.clear();
  dataset.test.clear();
  size_t photos = 0;
  for (View& view : dataset.train) {
    if (!view.shares_photo) ++photos;
    ((photos - 1) % interval == 0 ? dataset.val : kept).push_back(std::move(view));
  }
  dataset.train = std::move(kept);
}

}  // namespace

OpenedModel open_model(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return open_file(path);
  if (std::filesystem::exists(path / kModelFile)) {
    OpenedModel model = open_file(path / kModelFile);
    if (const auto config = path / kConfigFile; std::filesystem::exists(config)) {
      model.settings = portable(from_toml(read_text(config), config.string()));
    }
    return model;
  }
  if (!std::filesystem::exists(path / kCheckpointFile)) {
    throw FileError(path, fmt::format("not a run folder: it holds neither {} nor {}", kModelFile,
                                      kCheckpointFile));
  }
  OpenedModel model = open_file(path / kCheckpointFile);
  model.warnings.push_back(path.string() + " is an unfinished run; using its checkpoint");
  return model;
}

Dataset open_dataset(const std::filesystem::path& path, const Settings& settings, Decode decode,
                     const PickDownscale& pick_downscale) {
  const bool withheld = settings.data.withhold > 0;
  const bool training = decode == Decode::training || decode == Decode::both;
  const bool scored = decode == Decode::held_out || decode == Decode::both;
  Dataset dataset =
      read_dataset(capture::posed(path), {.downscale = std::max(settings.data.downscale, 1),
                                          .hold_out = settings.data.eval,
                                          .decode = {.train = training || (scored && withheld),
                                                     .val = scored && !withheld,
                                                     .test = scored && !withheld},
                                          .masks = settings.data.masks,
                                          .pick_downscale = pick_downscale});
  if (withheld) withhold(dataset, settings.data.withhold);
  return dataset;
}

void check_effects(const SettingSources& sources, const Dataset& dataset) {
  const auto reason = [&](const Assignment& typed) -> std::string_view {
    const std::string& key = typed.key;
    if (key == "data.masks")
      return dataset.masks == 0 && lower_case(typed.value) != "none" ? "no masks" : "";
    if (!dataset.points.empty())
      return key == "seeding.count" || key == "seeding.carve" ? "its own points" : "";
    return key == "seeding.densify" || key == "seeding.sky" || key == "density.clearance"
               ? "no points"
               : "";
  };
  for (const Assignment& typed : sources.typed()) {
    if (reason(typed).empty()) continue;
    throw UsageError(fmt::format("{}: {} would have no effect: the dataset has {}", typed.origin,
                                 typed.key, reason(typed)));
  }
}

std::span<const View> held_out(const Dataset& dataset) {
  return dataset.test.empty() ? dataset.val : dataset.test;
}

}  // namespace splat

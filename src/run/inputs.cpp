#include "run/inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"
#include "base/files.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "config/effect.h"
#include "data/dataset_io.h"
#include "data/downscale.h"
#include "data/reposing.h"
#include "formats/checkpoint.h"
#include "formats/models/model.h"
#include "model/edit.h"
#include "run/job.h"
#include "run/run_folder.h"
#include "sfm/import/source.h"
#include "train/cpu_plan.h"
#include "train/engines.h"
#include "train/stage_fits.h"

namespace splat {
namespace {

Settings portable(Settings settings) {
  settings.device = DeviceChoice::automatic;
  settings.device_index.reset();
  settings.max_memory = 0;
  settings.max_host_memory = 0;
  settings.threads = 0;
  settings.backend.clear();
  return settings;
}

OpenedModel open_file(const fs::path& path, SpzAxes spz_axes, int sh_degree) {
  if (!is_checkpoint(path)) return opened_model(path, read_model_file(path, spz_axes, sh_degree));
  OpenedModel model{.history = history_of(path)};
  History& history = model.history;
  Checkpoint checkpoint = read_checkpoint(path);
  model.state = std::move(checkpoint.state);
  model.has_optimiser_state = true;
  model.settings = portable(from_toml(checkpoint.config, path.string()));
  history.trained_on_all = !history.record && !model.settings->data.eval;
  history.refined.clear();
  history.corrections = std::move(checkpoint.views);
  history.stages = StageFits::shared_of(checkpoint.stages);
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

DatasetOptions dataset_options(const Settings& settings, Decode decode, const History& history) {
  const bool withheld = settings.data.withhold > 0;
  const bool training = decode != Decode::nothing && decode != Decode::held_out;
  const bool scored = decode != Decode::nothing && decode != Decode::training;
  return {.downscale = settings.data.downscale,
          .hold_out = settings.data.eval,
          .decode = {.train = training || (scored && withheld),
                     .val = scored && !withheld,
                     .test = scored && !withheld},
          .masks = settings.data.masks,
          .record = history.record ? &*history.record : nullptr,
          .max_host_memory = settings.max_host_memory,
          .on_demand = decode == Decode::on_demand};
}

Dataset read_posed(const fs::path& path, DatasetOptions options) {
  options.upright = needs_turning_upright(path);
  return read_dataset(path, options);
}

Dataset with_final_splits(Dataset dataset, const Settings& settings, const History& history) {
  if (settings.data.withhold > 0) withhold(dataset, settings.data.withhold);
  hold_out_only_unseen(dataset, history);
  return dataset;
}

bool is_read_by_0_1(const Capture& capture, const fs::path& data) {
  return capture.is_colmap || !fs::is_directory(data) ||
         lower_name(capture.source).starts_with("transforms");
}

// Poses that are found again lie in another frame, so the latest need not be the run's.
Dataset read_imported(const capture::Source& source, const History& history,
                      DatasetOptions options) {
  const std::vector<capture::Kept> kept = capture::all_kept(source);
  const auto same = std::ranges::find_if(kept, [&](const capture::Kept& import) {
    return history.is_from_0_1 ? import.record.version == 1
                               : history.record && import.record.id() == history.record->import_key;
  });
  if (same != kept.end()) {
    options.relation = Relation::own;
    return read_posed(same->folder, options);
  }
  if (history.record && !source.is_video &&
      shares_photos(recorded_capture(*history.record, source.photo_folder, source.path).shots,
                    *history.record)) {
    options.upright = !history.record->import_key.empty();
    return read_recorded(source.photo_folder, source.path, options);
  }
  if (history.is_from_0_1 && options.relation == Relation::own) {
    throw FileError(source.given, "the poses that this run was trained with are no longer kept");
  }
  return read_posed(capture::posed(source.given), options);
}

}  // namespace

WriteOptions notes_of(const Settings& settings, Vec3d origin, SkyMark sky) {
  return {.origin = origin,
          .over_white = settings.background == Background::white,
          .sky = sky,
          .page = {.background = background_of(settings)}};
}

OpenedModel opened_model(const fs::path& path, ModelFile file) {
  OpenedModel model{.history = history_of(path)};
  History& history = model.history;
  model.format = file.format;
  model.gps_origin = file.gps_origin;
  model.state.splats = std::move(file.splats);
  model.warnings = std::move(file.warnings);
  if (file.origin != Vec3d{}) history.origin = file.origin;
  if (file.sky.exists()) history.sky = file.sky;
  if (const fs::path config = history.run / kConfigFile;
      !history.run.empty() && fs::exists(config)) {
    model.settings = portable(from_toml(read_text(config), config.string()));
  } else if (file.over_white) {
    model.settings = default_settings();
    model.settings->background = Background::white;
  }
  return model;
}

OpenedModel open_model(const fs::path& path, SpzAxes spz_axes, int sh_degree) {
  if (!fs::is_directory(path)) return open_file(path, spz_axes, sh_degree);
  const fs::path file = model_in(path);
  if (file.empty()) {
    require_merged(path);
    throw file_error(path, "not a run folder: it holds neither {} nor {}", kModelFile,
                     kCheckpointFile);
  }
  OpenedModel model = open_file(file, spz_axes, sh_degree);
  if (file.filename() != kModelFile) {
    model.warnings.push_back(fmt::format("{} is an unfinished run; using its {}", path.string(),
                                         file.filename().string()));
  }
  return model;
}

History with_record(History history) {
  if (!history.is_from_0_1 || history.record || history.data.empty()) return history;
  try {
    const fs::path config = history.run / kConfigFile;
    const Settings settings = from_toml(read_text(config), config.string());
    history.record =
        record_of(open_dataset_of(history, {}, settings, Decode::nothing), std::nullopt);
  } catch (const Error&) {
    return history;  // Its data is gone, and scores then say that its photos are not known.
  }
  // A photo that was deleted since moves the held-out ones.
  history.record->is_complete = history.trained_on_all;
  history.trained_on_all = false;
  return history;
}

std::optional<History> history_of_start(const Settings& settings) {
  if (settings.seeding.model.empty()) return std::nullopt;
  return with_record(history_of(settings.seeding.model));
}

Dataset open_dataset(const fs::path& path, const Settings& settings,
                     const std::optional<History>& from, const PickDownscale& pick_downscale,
                     Decode decode) {
  const std::string& start = settings.seeding.model;
  const History earlier = from.value_or(History());
  DatasetOptions options = dataset_options(settings, decode, earlier);
  options.pick_downscale = pick_downscale;
  options.relation = Relation::start;
  Dataset dataset = with_final_splits(read_posed(capture::posed(path), options), settings, earlier);
  if (start.empty() || !dataset.made_split) return dataset;
  if (held_out(dataset).empty()) {
    dataset.warnings.push_back(start +
                               " was trained on every photo, so none can be held out and scored");
  } else if (!earlier.record || !earlier.record->is_complete) {
    dataset.warnings.push_back(start + kUnknownPhotos);
  }
  return dataset;
}

Dataset open_dataset_of(const History& history, const fs::path& path, const Settings& settings,
                        Decode decode) {
  const fs::path& data = path.empty() ? history.data : path;
  if (data.empty()) throw UsageError("this model does not name its dataset; give it");
  const bool is_own = data == history.data || is_same_file(data, history.data);
  DatasetOptions options = dataset_options(settings, decode, history);
  options.relation = is_own ? Relation::own : Relation::other;
  options.as_in_0_1 = history.is_from_0_1;
  const std::optional<capture::Source> source = capture::find_source(data);
  Dataset dataset = source ? read_imported(*source, history, options) : read_posed(data, options);
  // 0.1.0 read no other program's poses, so it found its own for the photos beside them.
  if (is_own && history.is_from_0_1 && !source && !is_read_by_0_1(*dataset.capture, data)) {
    const capture::Source photos{data, fs::canonical(data), false, dataset.capture->photo_folder};
    dataset = read_imported(photos, history, options);
  }
  if (is_own && history.record && !shares_photos(dataset.capture->shots, *history.record)) {
    throw FileError(data, "no longer holds any of the photos that the run was trained with");
  }
  return with_final_splits(std::move(dataset), settings, history);
}

Dataset open_dataset_for(const OpenedModel& model, const fs::path& path, const Settings& settings,
                         Decode decode) {
  const bool is_own = path.empty() || is_same_file(path, model.history.data);
  const History history = is_own ? model.history : with_record(model.history);
  Dataset dataset = open_dataset_of(history, path, settings, decode);
  fit_to_model(dataset, model.state.splats, history);
  return dataset;
}

bool needs_turning_upright(const fs::path& folder) {
  const fs::path record = folder / capture::kRecordFile;
  return is_there(record) && capture::read_record(record).version >= 2;
}

void check_effects(const SettingSources& sources, const Dataset& dataset) {
  require_effects(sources, [&](const Assignment& typed) {
    const std::string& key = typed.key;
    if (key == "data.masks") {
      return dataset.masks == 0 && lower_case(typed.value) != "none" ? ": the dataset has no masks"
                                                                     : "";
    }
    if (!dataset.points.empty()) {
      return key == "seeding.count" || key == "seeding.carve" ? ": the dataset has its own points"
                                                              : "";
    }
    return key == "seeding.densify" || key == "seeding.sky" || key == "seeding.stereo" ||
                   key == "loss.free_space" || key == "density.clearance"
               ? ": the dataset has no points"
               : "";
  });
}

Dataset open_for_training(const fs::path& path, Settings& settings,
                          const std::optional<History>& from, Decode decode) {
  if (settings.data.downscale > 0) return open_dataset(path, settings, from, {}, decode);
  const auto pick = [&](std::span<const Camera> cameras) {
    // Asking for the engine waits for a GPU's driver, which small photos need not do.
    const int factor = cpu_downscale(settings, cameras);
    return factor > 1 && engine_request(settings).kind == EngineKind::cpu ? factor : 1;
  };
  Dataset dataset = open_dataset(path, settings, from, pick, decode);
  settings.data.downscale = dataset.downscale;
  return dataset;
}

Dataset sized_for_training(Dataset dataset, Settings& settings, EngineKind engine) {
  if (settings.data.downscale > 0) return dataset;
  std::vector<Camera> cameras = mapped(dataset.train, &View::camera);
  // open_for_training() picks before any training view is withheld.
  if (settings.data.withhold > 0) {
    for (const View& view : dataset.val) cameras.push_back(view.camera);
  }
  const int factor = engine == EngineKind::cpu ? cpu_downscale(settings, cameras) : 1;
  settings.data.downscale = dataset.downscale *= factor;
  for (auto* split : {&dataset.train, &dataset.val, &dataset.test}) {
    for (View& view : *split) view = downscale(view, factor);
    std::erase_if(*split, [](const View& view) {
      return view.masked() && std::ranges::max(view.pixels().mask->pixels) == 0;
    });
  }
  return dataset;
}

std::optional<Splats> given_splats(const Settings& settings, const Dataset& dataset,
                                   Observer& observer) {
  const std::string& path = settings.seeding.model;
  if (path.empty()) return std::nullopt;
  OpenedModel model = open_model(path);
  observer.warn_all(model.warnings);
  Splats splats = std::move(model.state.splats);
  if (splats.size() == 0) throw FileError(path, "it holds no splats to start from");
  if (splats.sh_degree > settings.sh_degree) {
    observer.warn(fmt::format("lowering the model's SH degree from {} to {}", splats.sh_degree,
                              settings.sh_degree));
  }
  if (splats.antialiased && !settings.antialiased) {
    observer.warn(
        "the model is marked antialiased, but will be trained as a plain one; --antialiased keeps "
        "the mark");
  }
  const std::optional<PhotoRecord> record = with_record(model.history).record;
  if (const auto change =
          record && dataset.capture ? change_of_frame(*dataset.capture, *record) : std::nullopt) {
    observer.warn(
        "the model's photos have been posed again since, so it is moved into their new frame");
    transform(splats, change->linear, change->shift);
  } else {
    const Vec3f shift = shift_into(dataset, splats, model.history.origin).as<float>();
    for (Vec3f& mean : splats.means) mean += shift;
  }
  set_sh_degree(splats, settings.sh_degree);
  splats.antialiased = settings.antialiased;
  return splats;
}

}  // namespace splat

// Cameras, models and settings.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/caller.h"
#include "api/internals.h"
#include "base/errors.h"
#include "config/effect.h"
#include "config/setting_table.h"
#include "data/json_pose.h"
#include "formats/images/image_io.h"
#include "formats/models/model.h"
#include "raster/differentiable.h"
#include "run/inputs.h"
#include "scene/handover.h"

namespace splat::v1 {

splat::Camera checked(const Camera& camera) {
  if (!is_allowed({camera.width, camera.height})) {
    throw usage_error("a camera cannot be {}x{} pixels", camera.width, camera.height);
  }
  const auto& m = camera.world_to_camera;
  // Engines compute in single precision.
  const auto finite = [](double value) { return std::isfinite(static_cast<float>(value)); };
  if (!std::ranges::all_of(m, finite) ||
      !std::ranges::all_of(std::array{camera.fx, camera.fy, camera.cx, camera.cy}, finite)) {
    throw UsageError("the camera holds a NaN or an infinity");
  }
  if (camera.fx <= 0 || camera.fy <= 0) throw UsageError("fx and fy must be above 0");
  if (length(Vec3d{m[12], m[13], m[14]}) + std::abs(m[15] - 1) > 1e-3) {
    throw UsageError("world_to_camera must end in the row 0, 0, 0, 1; is it transposed?");
  }
  const Mat3<double> rotation{{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}};
  if (!is_rotation(rotation)) {
    throw UsageError("world_to_camera must be a rotation and a translation");
  }
  return {camera.width, camera.height, camera.fx, camera.fy,
          camera.cx,    camera.cy,     rotation,  {m[3], m[7], m[11]}};
}

Camera published(const splat::Camera& camera) {
  const auto& [x, y, z] = camera.rotation;
  const Vec3d t = camera.translation;
  return {camera.width,
          camera.height,
          camera.fx,
          camera.fy,
          camera.cx,
          camera.cy,
          {x.x, x.y, x.z, t.x, y.x, y.y, y.z, t.y, z.x, z.y, z.z, t.z, 0, 0, 0, 1}};
}

Splats checked(const Model& model) {
  Splats splats =
      splats_from({model.means, model.log_scales, model.rotations, model.opacity_logits, model.sh},
                  model.sh_degree);
  splats.antialiased = model.antialiased;
  return splats;
}

Vec3d origin_of(const Model& model) {
  const auto [x, y, z] = model.origin;
  if (!std::isfinite(x + y + z)) throw UsageError("the origin holds a NaN or an infinity");
  return {x, y, z};
}

Model published(const Splats& splats, const Settings& settings, const History& history) {
  const auto copy = [arrays = arrays_of(splats)](size_t i) {
    return std::vector<float>(arrays[i].begin(), arrays[i].end());
  };
  std::string background = find_setting("background")->field.get(settings);
  std::erase(background, '"');
  return {copy(0),
          copy(1),
          copy(2),
          copy(3),
          copy(4),
          splats.sh_degree,
          splats.antialiased,
          background,
          {history.origin.x, history.origin.y, history.origin.z},
          to_json(history)};
}

Model load_model(const fs::path& path, const Warn& warn) {
  const OpenedModel model = with_threads(0, [&] { return open_model(path); });
  Caller({.warn = warn}).warn_all(model.warnings);
  return published(model.state.splats, model.settings.value_or(default_settings()),
                   with_record(model.history));
}

void save_model(const fs::path& path, const Model& model, const Warn& warn) {
  const Splats splats = checked(model);
  WriteOptions options = notes_of(*sources_of({}, &model).base, origin_of(model),
                                  history_from_json(model.history).sky);
  Caller({.warn = warn}).warn_all(with_threads(0, [&] {
    if (format_to_write(path) == ModelFormat::html) {
      Handover page{splats, options};
      page.stage_page();
      options = std::move(page.notes);
      options.page.title = path.stem();
    }
    return write_model(path, splats, options);
  }));
}

SettingSources sources_of(const Options& options, const Model* model) {
  SettingSources sources{.config = options.config};
  read_config(sources);
  for (const auto& [key, value] : options.settings)
    sources.sets.push_back({key, value, "settings"});
  if (model != nullptr) {
    sources.base =
        load_settings({.sets = {{"background", model->background, "the model"}}}, Purpose::render);
  }
  return sources;
}

bool is_for_loading(std::string_view key) {
  return key.starts_with("data.") || key == "max_host_memory";
}

Settings with_data_of(const Dataset* dataset, Settings settings, const SettingSources& sources) {
  constexpr std::string_view kOnLoading = ": it is given when the dataset is loaded";
  for (const Assignment& typed : sources.sets) {
    require_effect(!is_for_loading(typed.key), typed.key, kOnLoading);
  }
  if (dataset == nullptr) return settings;

  const Settings& loaded = dataset->state().settings;
  for (const Assignment& typed : sources.sets) {
    require_effect(typed.key != "scale.cpu_pixels" || loaded.data.downscale == 0, typed.key,
                   ": the dataset was loaded with a downscale");
  }
  // A run at full size records 1, which is what `auto` loads.
  const bool full_size = settings.data.downscale == 1;
  if (full_size) settings.data.downscale = 0;
  const Settings defaults = default_settings();
  for (const Setting& setting : setting_table()) {
    const auto& [key, values, set, get] = setting.field;
    if (sources.config.empty() || !is_for_loading(key)) continue;
    require_effect(get(settings) == get(defaults) || get(settings) == get(loaded),
                   fmt::format("{}: {}", sources.config.string(), key), kOnLoading);
  }
  settings.data = loaded.data;
  settings.max_host_memory = loaded.max_host_memory;
  if (full_size && loaded.data.downscale == 0) settings.data.downscale = 1;
  return settings;
}

}  // namespace splat::v1

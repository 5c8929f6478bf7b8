// Between the public types and the library's own, and what only the Python package uses.
#pragma once

#include "config/settings.h"
#include "data/dataset.h"
#include "model/splats.h"
#include "run/history.h"
#include "splat/v1.h"

namespace splat::v1 {

struct Dataset::State {
  splat::Dataset contents;
  Settings settings;             // Those under `data.` are the ones that it was read with.
  std::filesystem::path path{};  // Empty if it was made in memory.
  // Those that Dataset::views() has handed out, which need not fit in `max_host_memory`.
  mutable std::array<std::vector<Pixels>, 3> handed_out{};

  [[nodiscard]] const std::vector<splat::View>& views(Split split) const;
};

// These throw UsageError for what cannot be rendered.
splat::Camera checked(const Camera& camera);
Splats checked(const Model& model);
Vec3d origin_of(const Model& model);

Camera published(const splat::Camera& camera);
Model published(const Splats& splats, const Settings& settings, const History& history);

void warn_of(const Warn& warn, std::span<const std::string> warnings);

// With the model's background as the default, if there is a model.
SettingSources sources_of(const Options& options, const Model* model = nullptr);
// Takes the settings under `data.` from the dataset, which may be null, and refuses others.
Settings settings_of(const SettingSources& sources, Purpose purpose, const Dataset* dataset);

// What `splat bench --json` prints. `against` is as that flag, or empty.
std::string bench_json(const Model& model, const Dataset& dataset, const Options& options,
                       const std::string& against);

}  // namespace splat::v1

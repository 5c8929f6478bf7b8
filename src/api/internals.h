// Between the public types and the library's own.
#pragma once

#include <mutex>

#include "base/fs.h"
#include "config/settings.h"
#include "data/dataset.h"
#include "model/splats.h"
#include "run/history.h"
#include "run/observer.h"
#include "splat/v1.h"

namespace splat::v1 {

// The photos that Dataset::views() has handed out, which need not fit in `max_host_memory`.
struct Lent {
  std::mutex mutex;
  std::map<Split, std::vector<Pixels>> pixels;
};

struct Dataset::State {
  splat::Dataset contents;
  Settings settings;  // Those under `data.` are the ones that it was read with.
  fs::path path{};    // Empty if it was made in memory.
  std::shared_ptr<Lent> lent = std::make_shared<Lent>();

  [[nodiscard]] const std::vector<splat::View>& views(Split split) const;
};

// These throw UsageError for what cannot be rendered.
splat::Camera checked(const Camera& camera);
Splats checked(const Model& model);
Vec3d origin_of(const Model& model);

Camera published(const splat::Camera& camera);
Model published(const Splats& splats, const Settings& settings, const History& history);

// With the model's background as the default, if there is a model.
SettingSources sources_of(const Options& options, const Model* model = nullptr);
// Whether a setting acts when a dataset is read.
bool is_for_loading(std::string_view key);
// Takes those settings from the dataset, which may be null, and refuses others.
Settings with_data_of(const Dataset* dataset, Settings settings, const SettingSources& sources);

}  // namespace splat::v1

// metrics.json: what a finished run reports.
#pragma once

#include <optional>
#include <string>

#include "base/fs.h"
#include "camera/orbit.h"
#include "raster/devices.h"
#include "scene/world.h"
#include "splat/jobs.h"
#include "train/trainer.h"

namespace splat {

struct RunFacts {
  fs::path folder;
  fs::path data;  // Empty for photos that were given in memory.
  const TrainReport& report;
  const Device& device;
  Engine& engine;
  Vec3d origin;
};

// What is known when training ends.
std::string metrics_json(const RunFacts& run);
// That, with the rest.
std::string scored_metrics(const std::string& metrics, const std::optional<Scores>& scores,
                           const Orbit& orbit, const World& world, double total_seconds);

// What other commands read back from metrics.json.
struct Metrics {
  std::string json;
  int64_t steps = 0;
  int64_t splats = 0;
  std::string device;
  double train_seconds = 0;
  std::optional<Figures> scores;  // Without `psnr_corrected`, which 0.1.0 did not store.
  Orbit orbit{};
  std::map<std::string, Vec3f> image_stages{};
  bool has_extra_loss = false;
  std::optional<World> world{};
};

// Nothing unless `path` is the folder of a finished run.
std::optional<Metrics> read_metrics(const fs::path& path);

// What is printed of a finished run. `aside` follows its training time, in brackets.
v1::Report summary_of(const fs::path& run, size_t held_out, const std::string& aside);

// What `info` and `convert` say of a model.
std::string model_json(const Splats& splats, Vec3d origin);

}  // namespace splat

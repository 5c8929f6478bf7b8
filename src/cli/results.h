// The JSON of train, eval, render, info and sample.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "raster/devices.h"
#include "run/orbit.h"
#include "train/trainer.h"

namespace splat::cli {

struct RunResult {
  std::filesystem::path folder;
  std::filesystem::path data;
  TrainReport report;
  Device device;
  Backend backend;  // As the engine resolved it.
  Profile profile;
  Vec3d origin;
};

// What is known when training ends.
std::string metrics_json(const RunResult& run);
// That, with the rest.
std::string scored_metrics(const std::string& metrics, const std::optional<Scores>& scores,
                           const Orbit& orbit, double total_seconds);

// A JSON object whose `warnings` now has every one that has been printed.
std::string with_warnings(const std::string& text);
// Prints the result of a command: JSON, with its warnings, or text.
void print_outcome(bool is_json, const std::string& result);

// What other commands read back from metrics.json.
struct Metrics {
  std::string json;
  int64_t steps = 0;
  int64_t splats = 0;
  std::string device;
  double train_seconds = 0;
  std::optional<Scores> scores;  // Without their views.
  Orbit orbit{};
};

// Nothing unless `path` is the folder of a finished run.
std::optional<Metrics> read_metrics(const std::filesystem::path& path);

std::string scores_json(const Scores& scores, std::string_view split);
std::string dataset_json(const Dataset& dataset);
std::string model_json(const Splats& splats, Vec3d origin);
std::string devices_json(std::span<const Device> devices);
std::string files_json(const std::filesystem::path& folder, std::span<const std::string> files);

}  // namespace splat::cli

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "data/dataset_io.h"
#include "run/inputs.h"
#include "run/run_folder.h"
#include "sfm/source.h"

namespace splat::cli {
namespace {

namespace fs = std::filesystem;

std::string about_devices(bool json) {
  std::vector<Device> all;
  for (const EngineKind kind : {EngineKind::cuda, EngineKind::vulkan, EngineKind::cpu}) {
    std::ranges::copy(devices(kind), std::back_inserter(all));
  }
  if (json) return devices_json(all);
  std::string text;
  for (const Device& device : all) {
    text += fmt::format("{:<9}", name_of(device.kind, device.index) + " ");
    text += !device.unavailable.empty()
                ? "unavailable: " + device.unavailable + "\n"
                : fmt::format("{}, {:.1f} GiB{}{}\n",
                              device.name + (device.emulated ? " (software)" : ""),
                              static_cast<double>(device.memory_bytes) / (1 << 30),
                              device.driver.empty() ? "" : ", ", device.driver);
  }
  return text;
}

std::string about_run(const Metrics& metrics, bool json) {
  if (json) return metrics.json;
  std::string text =
      fmt::format("A run of {} steps that trained {} splats in {:.1f} s with {}.\n", metrics.steps,
                  metrics.splats, metrics.train_seconds, metrics.device);
  if (metrics.scores) {
    text += fmt::format("PSNR {:.2f} dB and SSIM {:.4f} on held-out views.", metrics.scores->psnr,
                        metrics.scores->ssim);
  }
  return text;
}

std::string about_model(const fs::path& path, bool json) {
  const OpenedModel model = open_model(path);
  const Splats& splats = model.state.splats;
  warn_all(model.warnings);
  if (json) return model_json(splats, model.history.origin);
  const Vec3d origin = model.history.origin;
  return fmt::format("A {} of {} splats, with SH degree {}{}.{}",
                     model.has_optimiser_state ? "checkpoint" : "model", splats.size(),
                     splats.sh_degree, splats.antialiased ? ", marked antialiased" : "",
                     origin == Vec3d{} ? ""
                                       : fmt::format(" Positions are measured from ({}, {}, {}).",
                                                     origin.x, origin.y, origin.z));
}

std::string about_memory(double bytes) {
  constexpr double kMebibyte = 1 << 20;
  // Geometry, opacity and SH degree 3, each with the optimiser's two moments.
  constexpr double kSplatBytes = 59 * 3 * sizeof(float);
  return fmt::format(
      "Training needs {:.0f} MiB for the photos and, in single precision, {:.0f} MiB for each "
      "million splats, plus working buffers.\n",
      std::ceil(bytes / kMebibyte), 1e6 * kSplatBytes / kMebibyte);
}

std::string about_dataset(const fs::path& path, bool json) {
  const fs::path posed = capture::posed(path);
  const auto [dataset, sources] = survey_dataset(posed, needs_turning_upright(posed));
  warn_all(dataset.warnings);
  if (json) return dataset_json(dataset);
  std::map<std::pair<int, int>, int> sizes;
  for (const auto* split : {&dataset.train, &dataset.val, &dataset.test}) {
    for (const View& view : *split) ++sizes[{view.camera.width, view.camera.height}];
  }
  std::string text = fmt::format(
      "A dataset of {} train, {} val and {} test views, and {} points.\n", dataset.train.size(),
      dataset.val.size(), dataset.test.size(), dataset.points.size());
  double pixels = 0;
  for (const auto& [size, count] : sizes) {
    text += fmt::format("{:5} of {}×{}\n", count, size.first, size.second);
    pixels += static_cast<double>(count) * size.first * size.second;
  }
  const size_t pixel_bytes = sizeof(Rgba8) + (dataset.masks > 0 ? 1 : 0);
  return text + sources + about_memory(pixels * static_cast<double>(pixel_bytes));
}

std::string about(const fs::path& path, bool json) {
  if (path.empty()) return about_devices(json);
  if (capture::has_video_extension(path)) return about_dataset(path, json);
  if (!fs::is_directory(path)) {
    return is_dataset_file(path) ? about_dataset(path, json) : about_model(path, json);
  }
  if (!fs::exists(path / kModelFile) && !fs::exists(path / kCheckpointFile) &&
      !fs::exists(path / kUnfinishedFile)) {
    return about_dataset(path, json);
  }
  const std::optional<Metrics> metrics = read_metrics(path);
  return metrics ? about_run(*metrics, json) : about_model(path, json);
}

}  // namespace

Command info_command() {
  return {"info",
          "Describe a dataset, a model or a run; with no path, the devices.",
          {{"PATH", "A dataset, a splat file, a checkpoint or a run folder."}, threads_parameter()},
          [](const Arguments& arguments) {
            const bool json = arguments.has("--json");
            print_outcome(json, about(arguments.text("PATH"), json));
            return 0;
          }};
}

}  // namespace splat::cli

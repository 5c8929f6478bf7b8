#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/dataset_io.h"
#include "formats/models/notes.h"
#include "run/edits.h"
#include "run/inputs.h"
#include "run/job.h"
#include "run/jobs.h"
#include "run/json.h"
#include "run/metrics.h"
#include "run/run_folder.h"
#include "run/staging.h"
#include "run/world_json.h"
#include "sfm/import/source.h"

namespace splat {
namespace {

std::string dataset_json(const Dataset& dataset) {
  OrderedJson views = OrderedJson::array();
  for (const auto& [split, list] :
       {std::pair{"train", &dataset.train}, std::pair{"val", &dataset.val},
        std::pair{"test", &dataset.test}}) {
    for (const View& view : *list) {
      const Camera& camera = view.camera;
      views.push_back({{"name", view.name},
                       {"split", split},
                       {"width", camera.width},
                       {"height", camera.height},
                       {"fx", camera.fx},
                       {"fy", camera.fy},
                       {"cx", camera.cx},
                       {"cy", camera.cy},
                       {"position", triple(camera.position() + dataset.origin)}});
    }
  }
  return indented({{"points", dataset.points.size()}, {"masks", dataset.masks}, {"views", views}});
}

std::string devices_json(std::span<const Device> devices) {
  OrderedJson list = OrderedJson::array();
  for (const Device& device : devices) {
    OrderedJson entry{{"device", name_of(device.kind)}, {"available", device.unavailable.empty()}};
    if (device.index) entry["index"] = *device.index;
    if (device.unavailable.empty()) {
      entry.update({{"device_name", device.name},
                    {"software", device.emulated},
                    {"driver", device.driver},
                    {"memory_bytes", device.memory_bytes}});
    } else {
      entry["reason"] = device.unavailable;
    }
    list.push_back(entry);
  }
  return indented({{"devices", list}});
}

Report about_devices() {
  std::vector<Device> all;
  for (const EngineKind kind : {EngineKind::cuda, EngineKind::vulkan, EngineKind::cpu}) {
    std::ranges::copy(devices(kind), std::back_inserter(all));
  }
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
  return {text, devices_json(all)};
}

Report about_run(const Metrics& metrics) {
  std::string text =
      fmt::format("A run of {} steps that trained {} splats in {:.1f} s with {}.\n", metrics.steps,
                  metrics.splats, metrics.train_seconds, metrics.device);
  if (metrics.scores) {
    text += fmt::format("PSNR {:.2f} dB and SSIM {:.4f} on held-out views.", metrics.scores->psnr,
                        metrics.scores->ssim);
  }
  return {text, metrics.json};
}

Report with_bounds(Report report, const OpenedModel& model) {
  const std::optional<Extents> extents = extents_of(model.state.splats, model.history.sky);
  if (!extents) return report;
  const auto numbers = [](const Box& box) {
    return OrderedJson{box.low.x, box.low.y, box.low.z, box.high.x, box.high.y, box.high.z};
  };
  OrderedJson json = OrderedJson::parse(report.json);
  json["bounds"] = {{"all", numbers(extents->all)}, {"core", numbers(extents->core)}};
  return {fmt::format("{}Bounds{}: {}\nThe middle 90% along each axis: {}", report.text,
                      model.history.sky.exists() ? ", without the sky" : "", text_of(extents->all),
                      text_of(extents->core)),
          indented(json)};
}

Report with_frame(Report report, const OpenedModel& model, Observer& observer) {
  OrderedJson json = OrderedJson::parse(report.json);
  if (!report.text.ends_with('\n')) report.text += '\n';
  if (const World world = site_of(model, Cameras::unwanted, observer).world;
      world.source != World::Source::none) {
    if (!json.contains("world")) json["world"] = world_json(world);
    report.text += about_world(world) + "\n";
  }
  if (const std::optional<Fix>& fix = model.gps_origin) {
    json["gps_origin"] = OrderedJson::parse(fix_json(*fix));
    report.text += fmt::format("0,0,0 is at {}.\n", text_of(*fix));
  }
  return {report.text, indented(json)};
}

Report about_model(const OpenedModel& model, Observer& observer) {
  const Splats& splats = model.state.splats;
  observer.warn_all(model.warnings);
  const Vec3d origin = model.history.origin;
  return {fmt::format("A {} of {} splats, with SH degree {}{}.{}",
                      model.has_optimiser_state ? "checkpoint" : "model", splats.size(),
                      splats.sh_degree, splats.antialiased ? ", marked antialiased" : "",
                      origin == Vec3d{} ? ""
                                        : fmt::format(" Positions are measured from ({}, {}, {}).",
                                                      origin.x, origin.y, origin.z)),
          model_json(splats, origin)};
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

Report about_dataset(const fs::path& path, Observer& observer) {
  const fs::path posed = capture::posed(path);
  const auto [dataset, sources] = survey_dataset(posed, needs_turning_upright(posed));
  observer.warn_all(dataset.warnings);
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
  return {text + sources + about_memory(pixels * static_cast<double>(pixel_bytes)),
          dataset_json(dataset)};
}

Report about(const fs::path& path, Observer& observer) {
  if (path.empty()) return about_devices();
  const bool is_data = fs::is_directory(path)
                           ? model_in(path).empty()
                           : capture::has_video_extension(path) || is_dataset_file(path);
  if (is_data) return about_dataset(path, observer);
  const std::optional<Metrics> metrics = fs::is_directory(path) ? read_metrics(path) : std::nullopt;
  const OpenedModel model = open_model(path);
  const Report report = metrics ? about_run(*metrics) : about_model(model, observer);
  return with_bounds(with_frame(report, model, observer), model);
}

}  // namespace

Report run_info(const fs::path& path, Observer& observer) {
  if (!path.empty() && model_in(path).empty()) require_merged(path);
  const Report report = about(path, observer);
  return observer.report(report.text, report.json);
}

}  // namespace splat

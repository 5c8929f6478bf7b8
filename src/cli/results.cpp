#include "cli/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "cli/console.h"
#include "run/run_folder.h"
#include "splat/error.h"

namespace splat::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMetricsVersion = 1;

// File names need not be UTF-8.
std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json json_of(Vec3d v) { return {v.x, v.y, v.z}; }

Vec3d vector_of(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }

Json json_of(std::span<const std::string> texts) {
  return std::vector<std::string>(texts.begin(), texts.end());
}

Json json_of(const Profile& profile) {
  const auto steps = static_cast<double>(profile.steps);
  Json stages;
  for (size_t i = 0; i < kStageNames.size(); ++i) {
    stages[std::string(kStageNames[i])] = 1000 * profile.stage_seconds[i] / steps;
  }
  return stages;
}

Metrics metrics_of(const Json& json) {
  const Json& orbit = json.at("orbit");
  Metrics metrics{
      .json = text_of(json),
      .steps = json.at("steps"),
      .splats = json.at("splats"),
      .device = json.at("device"),
      .train_seconds = json.at("train_seconds"),
      .orbit = {vector_of(orbit.at("centre")), vector_of(orbit.at("up")),
                vector_of(orbit.at("eye")), orbit.at("zoom"), orbit.value("degrees", 360.0)}};
  if (json.contains("psnr")) metrics.scores = Scores{json.at("psnr"), json.at("ssim")};
  return metrics;
}

}  // namespace

std::string metrics_json(const RunResult& run) {
  const TrainReport& report = run.report;
  Json json{{"version", kMetricsVersion},
            {"folder", run.folder.string()},
            {"data", std::filesystem::absolute(run.data).string()},
            {"steps", report.steps},
            {"splats", report.splats},
            {"sh_degree", report.settings.sh_degree},
            {"psnr", nullptr},
            {"ssim", nullptr}};
  json.update({{"train_seconds", report.train_seconds},
               {"setup_seconds", report.setup_seconds},
               {"density_seconds", report.density_seconds},
               {"total_seconds", nullptr},
               {"ms_per_step", report.ms_per_step},
               {"peak_device_bytes", report.peak_device_bytes},
               {"device", name_of(run.device.kind)},
               {"device_name", run.device.name},
               {"backend", run.backend}});
  if (run.profile.steps > 0) json["stages"] = json_of(run.profile);
  if (run.origin != Vec3d{}) json["origin"] = json_of(run.origin);
  if (!report.refined.empty()) json["refined"] = Json::parse(to_json(report.refined));
  return text_of(json);
}

std::string scored_metrics(const std::string& metrics, const std::optional<Scores>& scores,
                           const Orbit& orbit, double total_seconds) {
  Json json = Json::parse(metrics);
  json["total_seconds"] = total_seconds;
  json["orbit"] = {{"centre", json_of(orbit.centre)},
                   {"up", json_of(orbit.up)},
                   {"eye", json_of(orbit.eye)},
                   {"zoom", orbit.zoom}};
  if (orbit.degrees < 360) json["orbit"]["degrees"] = orbit.degrees;
  if (scores) {
    json.update({{"psnr", scores->psnr}, {"ssim", scores->ssim}});
  } else {
    json.erase("psnr");
    json.erase("ssim");
  }
  return text_of(json);
}

std::string with_warnings(const std::string& text) {
  Json json = Json::parse(text);
  Json& list = json.emplace("warnings", Json::array()).first.value();
  // Through text, as the list's own have been, for names that are not UTF-8.
  for (const Json& warning : Json::parse(text_of(warnings_so_far()))) {
    if (std::ranges::find(list, warning) == list.end()) list.push_back(warning);
  }
  // A program may be waiting for the one line.
  return text.find('\n') == std::string::npos ? json.dump() : text_of(json);
}

void print_outcome(bool is_json, const std::string& result) {
  print_result(is_json ? with_warnings(result) : result);
}

std::optional<Metrics> read_metrics(const std::filesystem::path& path) {
  const std::filesystem::path file = path / kMetricsFile;
  if (!std::filesystem::exists(file)) return std::nullopt;
  try {
    const Json json = Json::parse(read_text(file));
    if (const int version = json.at("version"); version > kMetricsVersion) {
      throw FileError(file, fmt::format("this splat reads metrics version {}, not {}; update splat",
                                        kMetricsVersion, version));
    }
    return metrics_of(json);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw FileError(file,
                    fmt::format("not the metrics of a run:{}", cause.substr(cause.find(']') + 1)));
  }
}

std::string scores_json(const Scores& scores, std::string_view split) {
  Json views = Json::array();
  for (const ViewScore& view : scores.views) {
    views.push_back({{"name", view.name}, {"psnr", view.psnr}, {"ssim", view.ssim}});
  }
  return text_of(
      {{"psnr", scores.psnr}, {"ssim", scores.ssim}, {"split", split}, {"views", views}});
}

std::string dataset_json(const Dataset& dataset) {
  Json views = Json::array();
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
                       {"position", json_of(camera.position() + dataset.origin)}});
    }
  }
  return text_of({{"points", dataset.points.size()}, {"masks", dataset.masks}, {"views", views}});
}

std::string model_json(const Splats& splats, Vec3d origin) {
  Json json{{"splats", splats.size()},
            {"sh_degree", splats.sh_degree},
            {"antialiased", splats.antialiased}};
  if (origin != Vec3d{}) json["origin"] = json_of(origin);
  return text_of(json);
}

std::string devices_json(std::span<const Device> devices) {
  Json list = Json::array();
  for (const Device& device : devices) {
    Json entry{{"device", name_of(device.kind)}, {"available", device.unavailable.empty()}};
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
  return text_of({{"devices", list}});
}

std::string files_json(const std::filesystem::path& folder, std::span<const std::string> files) {
  return text_of({{"folder", folder.string()}, {"files", json_of(files)}});
}

}  // namespace splat::cli

#include "run/metrics.h"

#include "base/errors.h"
#include "base/files.h"
#include "run/history.h"
#include "run/json.h"
#include "run/run_folder.h"
#include "run/world_json.h"

namespace splat {
namespace {

constexpr int kMetricsVersion = 1;

Vec3d vector_of(const OrderedJson& json) { return {json.at(0), json.at(1), json.at(2)}; }

OrderedJson stages_of(const Profile& profile) {
  const auto steps = static_cast<double>(profile.steps);
  OrderedJson stages;
  for (size_t i = 0; i < kStageNames.size(); ++i) {
    stages[std::string(kStageNames[i])] = 1000 * profile.stage_seconds[i] / steps;
  }
  return stages;
}

Metrics metrics_of(const OrderedJson& json) {
  const OrderedJson& orbit = json.at("orbit");
  Metrics metrics{
      .json = indented(json),
      .steps = json.at("steps"),
      .splats = json.at("splats"),
      .device = json.at("device"),
      .train_seconds = json.at("train_seconds"),
      .orbit = {vector_of(orbit.at("centre")), vector_of(orbit.at("up")),
                vector_of(orbit.at("eye")), orbit.at("zoom"), orbit.value("degrees", 360.0)}};
  if (json.contains("psnr")) {
    const double psnr = json.at("psnr");
    metrics.scores = {psnr, json.at("ssim"), json.value("psnr_predicted", psnr)};
  }
  metrics.has_extra_loss = json.value("extra_loss", false);
  const OrderedJson stages = json.value("image_stages", OrderedJson::object());
  for (const auto& stage : stages.items())
    metrics.image_stages[stage.key()] = vector_of(stage.value()).as<float>();
  return metrics;
}

}  // namespace

std::string metrics_json(const RunFacts& run) {
  const TrainReport& report = run.report;
  OrderedJson json{{"version", kMetricsVersion},
                   {"folder", run.folder.string()},
                   {"data", run.data.empty() ? "" : fs::absolute(run.data).string()},
                   {"steps", report.steps},
                   {"splats", report.splats},
                   {"sh_degree", report.settings.sh_degree},
                   {"psnr", nullptr},
                   {"ssim", nullptr},
                   {"psnr_predicted", nullptr},
                   {"psnr_corrected", nullptr},
                   {"predictor", nullptr},
                   {"worst", nullptr}};
  json.update({{"train_seconds", report.train_seconds},
               {"setup_seconds", report.setup_seconds},
               {"density_seconds", report.density_seconds},
               {"total_seconds", nullptr},
               {"ms_per_step", report.ms_per_step},
               {"peak_device_bytes", report.peak_device_bytes},
               {"device", name_of(run.device.kind)},
               {"device_name", run.device.name},
               {"backend", run.engine.backend()}});
  if (const Profile profile = run.engine.training_profile(); profile.steps > 0)
    json["stages"] = stages_of(profile);
  if (run.origin != Vec3d{}) json["origin"] = triple(run.origin);
  if (report.sky.exists()) json["sky"] = sky_json(report.sky);
  for (const auto& [name, value] : report.stages)
    json["image_stages"][name] = triple(value.as<double>());
  if (report.has_extra_loss) json["extra_loss"] = true;
  if (!report.refined.empty()) json["refined"] = OrderedJson::parse(to_json(report.refined));
  return indented(json);
}

std::string scored_metrics(const std::string& metrics, const std::optional<Scores>& scores,
                           const Orbit& orbit, const World& world, double total_seconds) {
  OrderedJson json = OrderedJson::parse(metrics);
  json["total_seconds"] = total_seconds;
  json["orbit"] = {{"centre", triple(orbit.centre)},
                   {"up", triple(orbit.up)},
                   {"eye", triple(orbit.eye)},
                   {"zoom", orbit.zoom}};
  if (orbit.degrees < 360) json["orbit"]["degrees"] = orbit.degrees;
  json["world"] = world_json(world);
  if (scores) {
    json.update({{"psnr", scores->psnr},
                 {"ssim", scores->ssim},
                 {"psnr_predicted", scores->psnr_predicted},
                 {"psnr_corrected", scores->psnr_corrected},
                 {"predictor", scores->predictor},
                 {"worst", {{"name", scores->worst.name}, {"psnr", scores->worst.psnr}}}});
  } else {
    for (const char* key :
         {"psnr", "ssim", "psnr_predicted", "psnr_corrected", "predictor", "worst"})
      json.erase(key);
  }
  return indented(json);
}

std::optional<Metrics> read_metrics(const fs::path& path) {
  const fs::path file = path / kMetricsFile;
  if (!fs::exists(file)) return std::nullopt;
  try {
    const OrderedJson json = OrderedJson::parse(read_text(file));
    if (const int version = json.at("version"); version > kMetricsVersion) {
      throw file_error(file, "this splat reads metrics version {}, not {}; update splat",
                       kMetricsVersion, version);
    }
    Metrics metrics = metrics_of(json);
    if (json.contains("world"))
      metrics.world = read_world(JsonReader(file, json.at("world").dump()));
    return metrics;
  } catch (const OrderedJson::exception& error) {
    const std::string_view cause = error.what();
    throw file_error(file, "not the metrics of a run:{}", cause.substr(cause.find(']') + 1));
  }
}

v1::Report summary_of(const fs::path& run, size_t held_out, const std::string& aside) {
  const Metrics metrics = read_metrics(run).value();
  std::string text = fmt::format("Trained {} splats for {} steps in {:.1f} s ({}).\n",
                                 metrics.splats, metrics.steps, metrics.train_seconds, aside);
  if (metrics.scores) {
    text += fmt::format("PSNR {:.2f} dB and SSIM {:.4f} on {} held-out views.\n",
                        metrics.scores->psnr, metrics.scores->ssim, held_out);
    if (metrics.scores->psnr_predicted != metrics.scores->psnr) {
      text += fmt::format("PSNR {:.2f} dB with the camera's response predicted.\n",
                          metrics.scores->psnr_predicted);
    }
  }
  text += fmt::format("Model:   {}\nPicture: {}", (run / kModelFile).string(),
                      (run / kPreviewFile).string());
  return {text, metrics.json};
}

std::string model_json(const Splats& splats, Vec3d origin) {
  OrderedJson json{{"splats", splats.size()},
                   {"sh_degree", splats.sh_degree},
                   {"antialiased", splats.antialiased}};
  if (origin != Vec3d{}) json["origin"] = triple(origin);
  return indented(json);
}

}  // namespace splat

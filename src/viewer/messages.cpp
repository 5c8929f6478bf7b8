#include "viewer/messages.h"

#include <nlohmann/json.hpp>

#include "formats/html/html.h"

namespace splat::viewer {
namespace {

using Json = nlohmann::json;

Json json_of(const LogRow& row) {
  return {{"step", row.step},       {"splats", row.splats}, {"progress", row.progress},
          {"seconds", row.seconds}, {"loss", row.loss},     {"psnr", row.psnr}};
}

}  // namespace

std::string scene_json(const WriteOptions& staging, const std::string& device,
                       const std::vector<PhotoEntry>& photos) {
  Json list = Json::array();
  for (const PhotoEntry& photo : photos) {
    list.push_back({{"name", photo.name}, {"split", photo.split}, {"pose", pose_json(photo.pose)}});
  }
  return page_text({{"title", staging.title},
                    {"device", device},
                    {"home", pose_json(staging.home)},
                    {"photos", list},
                    {"formats", model_endings()}});
}

std::string status_json(const Status& status) {
  constexpr std::array kStates{"viewing", "training", "paused", "finished"};
  Json json{{"state", kStates[static_cast<size_t>(status.state)]},
            {"latest", json_of(status.latest)},
            {"log", Json::array()}};
  for (const LogRow& row : status.log) json["log"].push_back(json_of(row));
  if (status.held_out_psnr) json["held_out_psnr"] = *status.held_out_psnr;
  return page_text(json);
}

std::string facts_json(const Facts& facts) {
  Json json{{"milliseconds", facts.milliseconds}, {"warnings", facts.warnings}};
  if (facts.range) json["range"] = *facts.range;
  if (facts.psnr) json["psnr"] = *facts.psnr;
  return page_text(json);
}

}  // namespace splat::viewer

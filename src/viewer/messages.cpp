#include "viewer/messages.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/ranges.h"
#include "formats/html/html.h"

namespace splat::viewer {
namespace {

using Json = nlohmann::json;

Json json_of(const LogRow& row) {
  return {{"step", row.step},       {"splats", row.splats}, {"progress", row.progress},
          {"seconds", row.seconds}, {"loss", row.loss},     {"psnr", row.psnr}};
}

Json place_json(Vec3f place) {
  const auto brief = [](double value) { return std::round(1e4 * value) / 1e4; };
  return {brief(place.x), brief(place.y), brief(place.z)};
}

Json json_of(const Sketch& sketch) {
  constexpr size_t kMostPoints = 12000;  // The page draws each by a call of its own.
  Json cameras = Json::array();
  for (const Frustum& camera : sketch.cameras) {
    cameras.push_back({{"apex", place_json(camera.apex)},
                       {"corners", mapped(camera.corners, place_json)},
                       {"colour", css_colour(camera.colour)}});
  }
  Json points = Json::array();
  for (size_t i = 0; i < sketch.points.size(); i += sketch.points.size() / kMostPoints + 1) {
    const auto& [position, colour] = sketch.points[i];
    points.push_back({{"place", place_json(position)}, {"colour", css_colour(colour)}});
  }
  return {{"cameras", std::move(cameras)}, {"points", std::move(points)}};
}

}  // namespace

std::string search_json(const Search& search, const std::optional<Sketch>& sketch) {
  return page_text({{"title", search.title},
                    {"fraction", search.fraction},
                    {"text", search.text},
                    {"glimpses", search.glimpses},
                    {"sketch", sketch ? json_of(*sketch) : Json()},
                    {"failure", search.failure}});
}

Json frame_json(const World& world) {
  return {{"source", World::kSourceNames.at(static_cast<size_t>(world.source))},
          {"up", list_of(world.up)},
          {"forward", list_of(world.forward)},
          {"centre", list_of(world.centre)},
          {"metresPerUnit", world.metres_per_unit ? Json(*world.metres_per_unit) : Json()}};
}

std::string flight_json(std::span<const View> views, double distance) {
  return page_text(mapped(views, [&](const View& view) {
    const Camera& camera = view.camera;
    const Vec3d eye = camera.position();
    return pose_json({eye + distance * camera.rotation.z, -1.0 * camera.rotation.y, eye,
                      camera.fy / camera.height});
  }));
}

std::string scene_json(const Page& page, const World& world, const std::string& device,
                       const std::string& levels_note, const std::vector<PhotoEntry>& photos) {
  Json list = Json::array();
  for (const PhotoEntry& photo : photos) {
    list.push_back({{"name", photo.name}, {"split", photo.split}, {"pose", pose_json(photo.pose)}});
  }
  return page_text({{"title", page.title},
                    {"device", device},
                    {"levelsNote", levels_note},
                    {"home", pose_json(page.home)},
                    {"world", frame_json(world)},
                    {"photos", list},
                    {"formats", download_formats()}});
}

std::vector<std::string_view> download_formats() {
  std::vector<std::string_view> formats(model_endings().begin(), model_endings().end());
  formats.push_back(kPointsFormat);
  return formats;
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
  if (facts.splats) json.update({{"splats", *facts.splats}, {"isRefining", facts.is_refining}});
  if (facts.meshing) json["meshing"] = *facts.meshing;
  if (facts.faces) json["faces"] = *facts.faces;
  if (facts.psnr) json["psnr"] = *facts.psnr;
  return page_text(json);
}

}  // namespace splat::viewer

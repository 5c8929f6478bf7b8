// The JSON that the pages read; page/server.js gives its shapes. All of it is ASCII.
#pragma once

#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "formats/models/model.h"
#include "run/sketch.h"
#include "scene/world.h"
#include "viewer/watch.h"

namespace splat::viewer {

inline constexpr std::string_view kPointsFormat = "points.ply";
std::vector<std::string_view> download_formats();

struct PhotoEntry {
  std::string name;
  std::string split;
  Orbit pose;
};

// About a picture or a download.
struct Facts {
  double milliseconds = 0;  // Of the engine's time.
  std::optional<std::array<float, 2>> range;
  std::optional<double> psnr;
  std::vector<std::string> warnings;
  std::optional<size_t> splats;  // That are shown, of a model that is shown by levels of detail.
  bool is_refining = false;
  std::optional<double> meshing{};  // How much is done of a mesh that is being made.
  std::optional<size_t> faces{};
};

// How far the finding of poses has come.
struct Search {
  std::string title;
  double fraction = 0;
  std::string text;
  int glimpses = 0;
  std::string failure;
};

std::string search_json(const Search& search, const std::optional<Sketch>& sketch);
nlohmann::json frame_json(const World& world);
// Each pose looks at a point this far ahead.
std::string flight_json(std::span<const View> views, double distance);
std::string scene_json(const Page& page, const World& world, const std::string& device,
                       const std::string& levels_note, const std::vector<PhotoEntry>& photos);
std::string status_json(const Status& status);
std::string facts_json(const Facts& facts);

}  // namespace splat::viewer

// The JSON that the pages read; page/server.js gives its shapes. All of it is ASCII.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "formats/models/model.h"
#include "run/sketch.h"
#include "viewer/watch.h"

namespace splat::viewer {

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
std::string scene_json(const WriteOptions& staging, const std::string& device,
                       const std::vector<PhotoEntry>& photos);
std::string status_json(const Status& status);
std::string facts_json(const Facts& facts);

}  // namespace splat::viewer

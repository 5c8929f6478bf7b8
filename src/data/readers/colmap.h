#pragma once

#include <filesystem>
#include <optional>

#include "data/capture.h"
#include "data/file_finder.h"

namespace splat {

// Reads the model that is at `place` under `folder`, or the largest in its numbered sub-folders,
// and finds the photos that it describes. Empty if there is no model. Nothing above `top`, if that
// is given, is searched.
std::optional<Capture> read_colmap(FileFinder& finder, const std::filesystem::path& folder,
                                   const std::filesystem::path& place,
                                   const std::filesystem::path& top);

}  // namespace splat

// The XML of Metashape's Export Cameras.
#pragma once

#include <filesystem>
#include <string_view>

#include "data/capture.h"
#include "data/file_finder.h"

namespace splat {

// Whether a file that starts with this text is one.
bool starts_as_metashape(std::string_view start);

Capture read_metashape(FileFinder& finder, const std::filesystem::path& path);

}  // namespace splat

// The CSV that RealityScan and RealityCapture export as "Internal/External camera parameters".
#pragma once

#include <filesystem>
#include <string_view>

#include "data/capture.h"
#include "data/file_finder.h"

namespace splat {

// Whether a file that starts with this text is one.
bool starts_as_realityscan(std::string_view start);

Capture read_realityscan(FileFinder& finder, const std::filesystem::path& path);

}  // namespace splat

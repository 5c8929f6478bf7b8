// The reconstruction.json of OpenSfM and OpenDroneMap.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "data/capture.h"
#include "data/file_finder.h"

namespace splat {

// Whether a file that starts with this text is one.
bool starts_as_opensfm(std::string_view start);

Capture read_opensfm(FileFinder& finder, const std::filesystem::path& path);

// The points that go with those poses. Subtracts `origin` before rounding to single precision.
std::vector<Point> read_opensfm_points(const std::filesystem::path& path, Vec3d origin);

}  // namespace splat

// The formats of poses. Each `starts_as` says whether a file that starts with this text is one.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/fs.h"
#include "data/capture.h"
#include "data/file_finder.h"

namespace splat {

// Reads the model that is at `place` under `folder`, or the largest in its numbered sub-folders,
// and finds the photos that it describes. Empty if there is no model. Nothing above `top`, if that
// is given, is searched.
std::optional<Capture> read_colmap(FileFinder& finder, const fs::path& folder,
                                   const fs::path& place, const fs::path& top);

// The transforms.json of Blender, instant-ngp and nerfstudio.
bool starts_as_transforms(std::string_view start);
// transforms_train.json brings the transforms_val.json and transforms_test.json beside it.
Capture read_transforms(FileFinder& finder, const fs::path& path);

// The CSV that RealityScan and RealityCapture export as "Internal/External camera parameters".
bool starts_as_realityscan(std::string_view start);
Capture read_realityscan(FileFinder& finder, const fs::path& path);

// The XML of Metashape's Export Cameras.
bool starts_as_metashape(std::string_view start);
Capture read_metashape(FileFinder& finder, const fs::path& path);

// The reconstruction.json of OpenSfM and OpenDroneMap.
bool starts_as_opensfm(std::string_view start);
Capture read_opensfm(FileFinder& finder, const fs::path& path);
// The points that go with those poses. Subtracts `origin` before rounding to single precision.
std::vector<Point> read_opensfm_points(const fs::path& path, Vec3d origin);

}  // namespace splat

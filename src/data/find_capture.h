// Tells which format of poses a path stands for.
#pragma once

#include <filesystem>

#include "data/capture.h"

namespace splat {

// Reads a dataset's folder or its file of poses. Nothing outside `fence`, if that is given, is
// read.
Capture read_capture(const std::filesystem::path& given, const std::filesystem::path& fence);

// Whether a folder holds a dataset's poses.
bool holds_poses(const std::filesystem::path& folder);

// Whether a file is named as one of poses, as opposed to splats.
bool is_pose_file(const std::filesystem::path& path);

}  // namespace splat

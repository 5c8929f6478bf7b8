// Tells which format of poses a path stands for.
#pragma once

#include "base/fs.h"
#include "data/capture.h"

namespace splat {

// Reads a dataset's folder or its file of poses. Nothing outside `fence`, if that is given, is
// read.
Capture read_capture(const fs::path& given, const fs::path& fence);

// Whether a folder holds a dataset's poses.
bool holds_poses(const fs::path& folder);

// Whether a file is named as one of poses, as opposed to splats.
bool is_pose_file(const fs::path& path);

}  // namespace splat

#pragma once

#include <vector>

#include "base/fs.h"
#include "data/dataset.h"

namespace splat {

// Reads a JSON list of cameras, each with name, width, height, fx, fy, cx, cy and world_to_camera,
// as views with no photo. The names are distinct, and each is safe as a file name.
std::vector<View> read_camera_list(const fs::path& path);

}  // namespace splat

// The transforms.json of Blender, instant-ngp and nerfstudio.
#pragma once

#include <filesystem>

#include "io/datasets/capture.h"
#include "io/datasets/file_finder.h"

namespace splat {

// transforms_train.json brings the transforms_val.json and transforms_test.json beside it.
Capture read_transforms(FileFinder& finder, const std::filesystem::path& path);

}  // namespace splat

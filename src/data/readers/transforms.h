// The transforms.json of Blender, instant-ngp and nerfstudio.
#pragma once

#include <filesystem>
#include <string_view>

#include "data/capture.h"
#include "data/file_finder.h"

namespace splat {

// Whether a file that starts with this text is one.
bool starts_as_transforms(std::string_view start);

// transforms_train.json brings the transforms_val.json and transforms_test.json beside it.
Capture read_transforms(FileFinder& finder, const std::filesystem::path& path);

}  // namespace splat

#pragma once

#include <filesystem>
#include <optional>

#include "io/datasets/capture.h"

namespace splat {

// Reads transforms_train.json and, where present, transforms_val.json and transforms_test.json.
// Empty if the folder lacks the first.
std::optional<Capture> read_blender(const std::filesystem::path& folder);

}  // namespace splat

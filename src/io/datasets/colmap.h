#pragma once

#include <filesystem>
#include <optional>

#include "io/datasets/capture.h"

namespace splat {

// Reads the model in sparse/0 or sparse, for the photos in images. Empty if there is no model.
std::optional<Capture> read_colmap(const std::filesystem::path& folder);

}  // namespace splat

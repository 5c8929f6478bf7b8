#pragma once

#include "data/sample/sample.h"

namespace splat::sample::town {

// Writes the town's photos, poses and points into a folder that exists.
void write_files(const fs::path& folder, const TownOptions& options);

}  // namespace splat::sample::town

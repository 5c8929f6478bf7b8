#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "scene/splats.h"

namespace splat {

// Reads a standard splat PLY of SH degree 0 to 3. Splats that hold a NaN or an infinity are dropped
// and counted in `warnings`; with nowhere to report them, they are an error.
Splats read_model(const std::filesystem::path& path, std::vector<std::string>* warnings = nullptr);

// Writes a standard splat PLY. A value that is not finite is an error, and nothing is written.
void write_model(const std::filesystem::path& path, const Splats& splats);

}  // namespace splat

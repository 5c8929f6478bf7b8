// What lies among bare photos without being part of the capture.
#pragma once

#include <filesystem>

namespace splat::capture {

// A folder of pictures that are not photos of the scene, or are copies of them.
bool is_derived(const std::filesystem::path& folder);

// In any state, from its start on.
bool holds_run(const std::filesystem::path& folder);

bool is_drawn_by_splat(const std::filesystem::path& picture);

}  // namespace splat::capture

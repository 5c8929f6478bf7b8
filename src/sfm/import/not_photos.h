// What lies among bare photos without being part of the capture.
#pragma once

#include <vector>

#include "base/fs.h"

namespace splat::capture {

// A folder of pictures that are not photos of the scene, or are copies of them.
bool is_derived(const fs::path& folder);

// In any state, from its start on.
bool holds_run(const fs::path& folder);

bool is_drawn_by_splat(const fs::path& picture);
bool is_filmed_by_splat(const fs::path& video);

// The few seconds that a phone films around a photo, which is among its `neighbours`.
bool is_live_photo(const fs::path& video, const std::vector<fs::path>& neighbours);

}  // namespace splat::capture

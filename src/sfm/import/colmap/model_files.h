// The binary model that COLMAP has just written.
#pragma once

#include "base/fs.h"
#include "sfm/reconstruction.h"

namespace splat::capture {

// It is of `count` pictures, each with the picture_name() of its number. Those that it lacks are
// lost as unmatched.
sfm::Reconstruction read_found_model(const fs::path& folder, size_t count);

}  // namespace splat::capture

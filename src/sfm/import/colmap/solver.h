// Structure from motion by COLMAP, for a second opinion.
#pragma once

#include "sfm/import/pictures.h"

namespace splat::capture {

// `folder` is the workspace. The model is of the reduced pictures.
sfm::Reconstruction solve_with_colmap(const Pictures& pictures, const fs::path& folder,
                                      uint64_t seed, Progress& progress);

}  // namespace splat::capture

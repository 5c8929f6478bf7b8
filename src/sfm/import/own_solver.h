// Runs splat's own structure from motion, and keeps its finished stages if it is stopped.
#pragma once

#include "sfm/import/pictures.h"
#include "sfm/solve.h"

namespace splat::capture {

// `folder` is the workspace. The model is of the reduced pictures.
sfm::Reconstruction solve_with_splat(const Pictures& pictures, const fs::path& folder,
                                     const sfm::SolveOptions& options, Progress& progress);

}  // namespace splat::capture

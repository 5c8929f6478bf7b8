// The slow stages' results, as they wait in a workspace for an interrupted job to carry on.
#pragma once

#include "base/fs.h"
#include "sfm/solve.h"

namespace splat::capture {

inline constexpr const char* kStagesFile = "stages.bin";

// `origin` names all that the results depend on. There must be features.
void write_stages(const fs::path& path, std::string_view origin, const sfm::Finished& finished);

// Gives nothing finished for another origin or version. A damaged file is a FileError.
sfm::Finished read_stages(const fs::path& path, std::string_view origin, const sfm::Shoot& shoot);

}  // namespace splat::capture

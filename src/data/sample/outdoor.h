#pragma once

#include "data/sample/sample.h"

namespace splat::sample {

// Plans the outdoor sample's views, and writes their files into a folder that exists.
void write_outdoor_files(const fs::path& folder, const OutdoorOptions& options);

}  // namespace splat::sample

// The binary model that COLMAP has just written.
#pragma once

#include "base/fs.h"
#include "sfm/import/pictures.h"

namespace splat::capture {

struct Model {
  fs::path folder;              // Empty if no model was found.
  std::vector<bool> is_placed;  // For each picture.
  size_t placed = 0;
  size_t others = 0;  // Smaller models that could not be joined to it.
};

struct Fit {
  size_t observations = 0;
  double mean_error = 0;  // In pixels.
};

Fit read_fit(const fs::path& folder);

// Gives a model of the pictures the names and the sizes of the photos.
Model describe_photos(const fs::path& folder, const Pictures& pictures);

}  // namespace splat::capture

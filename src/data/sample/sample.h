#pragma once

#include "base/fs.h"

namespace splat {

struct SampleOptions {
  int size = 200;  // Of each square photo, in pixels.
  int train_views = 48;
  int val_views = 8;
};

// Ray-traces the built-in scene and writes it as a Blender dataset with a transparent background.
// The folder must be empty or absent.
void write_sample(const fs::path& folder, const SampleOptions& options = {});

}  // namespace splat

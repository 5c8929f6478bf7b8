#pragma once

#include <filesystem>

#include "scene/dataset.h"

namespace splat {

struct Splits {
  bool train = false;
  bool val = false;
  bool test = false;
};

struct DatasetOptions {
  // Divides the size of every view, as downscale() does.
  int downscale = 1;
  // Moves every 8th view by sorted name to `test`, unless the dataset has held-out views of its
  // own.
  bool hold_out = false;
  // The splits whose photos are decoded. The others get the same cameras and null photos.
  Splits decode{.train = true, .val = true, .test = true};
};

// Reads a Blender or COLMAP dataset as undistorted pinhole views.
Dataset read_dataset(const std::filesystem::path& path, const DatasetOptions& options = {});

}  // namespace splat

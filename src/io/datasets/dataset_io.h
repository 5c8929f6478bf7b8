#pragma once

#include <filesystem>
#include <string>

#include "scene/dataset.h"

namespace splat {

struct Splits {
  bool train = false;
  bool val = false;
  bool test = false;
};

struct DatasetOptions {
  // Divides the size of every view, as downscale() does. Raised, with a warning, for views past
  // kMaxViewPixels or kMaxDatasetPixels.
  int downscale = 1;
  // Moves every 8th photo by sorted name to `test`, unless the dataset has held-out views of its
  // own.
  bool hold_out = false;
  // The splits whose photos are decoded. The others get the same cameras and null photos.
  Splits decode{.train = true, .val = true, .test = true};
};

// Reads a COLMAP or transforms.json dataset as undistorted pinhole views. `path` is its folder, one
// of its models or JSON files, or a zip of it.
Dataset read_dataset(const std::filesystem::path& path, const DatasetOptions& options = {});

struct Survey {
  Dataset dataset;      // No photo is decoded.
  std::string sources;  // Lines that say where the cameras, photos and points were found.
};

// Like read_dataset(), but a COLMAP model needs no photos.
Survey survey_dataset(const std::filesystem::path& path);

// Whether a file stands for a dataset, as opposed to splats.
bool is_dataset_file(const std::filesystem::path& path);

}  // namespace splat

#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "base/fs.h"
#include "config/choices.h"
#include "data/dataset.h"

namespace splat {

struct Splits {
  bool train = false;
  bool val = false;
  bool test = false;
};

// Gives a downscale for these training views at full size.
using PickDownscale = std::function<int(std::span<const Camera>)>;

struct PhotoRecord;

// How a dataset stands to a run.
enum class Relation : uint8_t {
  own,    // The run was trained on it.
  other,  // The run's model is to be drawn from its cameras.
  start,  // A new run on it starts from the run's model.
};

struct DatasetOptions {
  // Divides the size of every view, as downscale() does. 0 is 1, or else, with a warning, what it
  // takes to stay within kMaxViewPixels.
  int downscale = 0;
  // Moves every 8th photo by sorted name to `test`, unless the dataset has held-out views of its
  // own.
  bool hold_out = false;
  // The splits whose views have pixels. The others get the same cameras.
  // With no held-out views, `test` stands for the training ones.
  Splits decode{.train = true, .val = true, .test = true};
  MaskMeaning masks = MaskMeaning::ignore;
  // If set, it gives the least downscale. No photo is decoded before it.
  PickDownscale pick_downscale{};
  bool upright = false;  // Turns each view the way that its photo is shown.
  // A run whose cameras and held-out photos are to be kept to.
  const PhotoRecord* record = nullptr;
  Relation relation = Relation::other;
  // Gives the views that version 0.1.0 did, to which its runs were fitted: with no colour profiles,
  // no masks by a suffix, stray cameras and fisheye surrounds kept, and any downscale raised to the
  // limits.
  bool as_in_0_1 = false;
  // The bytes that decoded photos may take, with all that is made from them. Those that do not fit
  // are decoded at each use. 0 is half of the free memory.
  size_t max_host_memory = 0;
  // Decodes no photo until it is used, and keeps none but by take_in().
  bool on_demand = false;
};

// Reads a dataset of any format as undistorted pinhole views. `path` is its folder, one
// of its models or files of poses, a zip of it, or such a path into a zip.
Dataset read_dataset(const fs::path& path, const DatasetOptions& options = {});

// The same for the cameras that `options.record` has, of bare photos. See recorded_capture().
Dataset read_recorded(const fs::path& photo_folder, const fs::path& root,
                      const DatasetOptions& options);

struct Survey {
  Dataset dataset;      // No photo is decoded.
  std::string sources;  // Lines that say where the cameras, photos, masks and points were found.
};

// Like read_dataset(), but a COLMAP model needs no photos.
Survey survey_dataset(const fs::path& path, bool upright = false);

// Whether a file stands for a dataset, as opposed to splats.
bool is_dataset_file(const fs::path& path);

}  // namespace splat

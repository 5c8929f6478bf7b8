// From videos and bare photos to a posed dataset.
#pragma once

#include <span>

#include "base/process.h"
#include "camera/fix.h"
#include "math/turns.h"
#include "sfm/import/source.h"
#include "sfm/reconstruction.h"

namespace splat::capture {

// A picture of the model, which a caller may put in the dataset. It then goes where the poses go.
inline constexpr const char* kOverviewFile = "poses.png";

// All but `glimpse` must be set. Only `stop` is called from other threads.
struct Hooks {
  std::function<void(std::string_view)> note;
  std::function<void(std::string_view)> warn;
  // Of the whole job. The text names the stage and the time left.
  std::function<void(double fraction, std::string_view)> progress;
  Stop stop;
  // The last is of the finished model, with all its points. Kept poses give none.
  std::function<void(sfm::Glimpse)> glimpse;
};

struct ImportOptions {
  // If it is empty, the kept poses of either will do, and new ones are splat's.
  std::optional<Solver> solver;
  // Gives a CUDA card's index, or nothing for the CPU, as does an empty function. It is called at
  // most once and as late as can be, so it may wait for a device that is starting.
  std::function<std::optional<int>()> card;
  uint64_t seed = 0;
  bool uses_masks = true;
  sfm::MemoryLimits memory;
  // If set, it gives the frame that the poses are stored in, from the model and each picture's GPS.
  std::function<Similarity(const sfm::Glimpse&, std::span<const std::optional<Fix>>)> frame;
};

// Gives the kept poses, after finding them if there are none. Work that was interrupted carries on.
Kept import_source(const Source& source, const Hooks& hooks, const ImportOptions& options = {});

// Finds the poses afresh, and makes `folder` a COLMAP dataset with them. Poses that splat wrote
// there before move to its earlier/N. Any others are in the way.
Kept import_into(const Source& source, const fs::path& folder, const Hooks& hooks,
                 const ImportOptions& options);

}  // namespace splat::capture

// Ray-traces the built-in scenes, and writes them as datasets; see docs/commands.md. The
// folder must be empty or absent.
#pragma once

#include <functional>
#include <optional>

#include "base/fs.h"

namespace splat {

struct SampleOptions {
  int size = 200;  // Of each square photo, in pixels.
  int train_views = 48;
  int val_views = 8;
  std::function<void()> before_photo = [] {};  // Called on any thread. It may throw.
  bool depth = false;                          // Whether to write that of the training photos.
};

// Toys on a table, with a transparent background.
void write_sample(const fs::path& folder, const SampleOptions& options = {});

struct Nuisances {
  bool exposure = false;
  bool vignetting = false;
  bool passers_by = false;
  bool pose_noise = false;
};

struct OutdoorOptions {
  int width = 512;
  Nuisances nuisances{};  // They touch only the training photos and their poses.
  std::function<void()> before_photo = [] {};
  bool depth = false;
};

// A walk round a house. `test` is held out of the walk, and `val` is far off it.
void write_outdoor_sample(const fs::path& folder, const OutdoorOptions& options = {});

struct TownOptions {
  int views = 48;
  int width = 480;
  std::optional<int> card{};  // The CUDA card that traces the photos, or else the CPU does.
  std::function<void()> before_photo = [] {};
  bool depth = false;
};

// A drone's survey of a town, whose area is in proportion to the number of views.
void write_town_sample(const fs::path& folder, const TownOptions& options = {});

}  // namespace splat

// From a video or bare photos to a posed dataset, through ffmpeg and COLMAP.
#pragma once

#include "base/process.h"
#include "sfm/import/source.h"

namespace splat::capture {

// All must be set. Only `stop` is called from other threads.
struct Hooks {
  std::function<void(std::string_view)> note;
  std::function<void(std::string_view)> warn;
  std::function<void(double fraction, std::string_view)> progress;  // Within a stage.
  Stop stop;
};

// Gives the kept poses, after finding them if there are none. Work that was interrupted carries on.
Kept import_source(const Source& source, const Hooks& hooks);

}  // namespace splat::capture

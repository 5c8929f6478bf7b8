// How many ffmpegs decode a video, on the cores and on NVDEC.
#pragma once

#include "sfm/import/video/ffmpeg.h"

namespace splat::capture {

struct Means {
  int threads = 1;
  size_t free_bytes = 0;
  std::function<std::optional<int>()> cuda_card;  // As in FramesJob.
};

// Each process takes the next stretch when it has finished one.
struct Crew {
  int on_cores = 1;
  int threads_each = 1;
  int on_card = 0;
  std::optional<int> card;
  size_t stretches = 1;
};

// For a video that can be cut into that many pieces.
Crew crew_for(const Stream& stream, size_t pieces, const Means& means);

}  // namespace splat::capture

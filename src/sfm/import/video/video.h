#pragma once

#include "base/fs.h"
#include "base/process.h"
#include "formats/images/image_io.h"

namespace splat::capture {

struct VideoFormat {
  ImageSize size;  // Even on both sides.
  size_t frames = 0;
  double frames_per_second = 0;
};

// Writes an MP4 that browsers and QuickTime play, or leaves `path` as it was. `frame` is called for
// each number in order, while ffmpeg encodes those before it.
void write_video(const fs::path& path, const VideoFormat& format,
                 const std::function<Photo(size_t)>& frame, const Stop& stop);

}  // namespace splat::capture

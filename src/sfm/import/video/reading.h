// Shares the decoding of a video among several ffmpegs, on the cores and on NVDEC.
#pragma once

#include "sfm/import/video/stretch.h"

namespace splat::capture {

struct Reading {
  std::vector<Shortlist> lists;  // Their frames are in the job's folder.
  size_t frames = 0;
  std::string complaint;  // ffmpeg's last, if the video is damaged.
};

Reading read_video(const FramesJob& job, Stream stream, const Hooks& hooks);

}  // namespace splat::capture

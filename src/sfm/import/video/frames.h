// From one video to the JPEGs of those frames that are worth posing.
#pragma once

#include <optional>

#include "formats/images/image_io.h"
#include "sfm/import/import.h"

namespace splat::capture {

struct FramesJob {
  fs::path video;
  fs::path given;       // What messages call the video.
  fs::path folder;      // Gets the frames, and loses any other file with a picture_name().
  fs::path count_file;  // Written last. While it exists, the frames in `folder` are used as found.
  // The card whose decoder may help, if any. Asked only about a video that would gain by it.
  std::function<std::optional<int>()> cuda_card;
};

struct Frame {
  size_t number = 0;  // In the video, from 0.
  std::string file;   // In the folder: picture_name(number).
  ImageSize size;
};

struct Frames {
  size_t in_video = 0;
  std::vector<Frame> chosen;  // In order.
};

// Needs ffmpeg and ffprobe. A video that cannot be read is a FileError.
Frames take_frames(const FramesJob& job, const Hooks& hooks);

}  // namespace splat::capture

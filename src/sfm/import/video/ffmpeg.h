// Reads a video through ffprobe and ffmpeg.
#pragma once

#include "sfm/import/video/frames.h"

namespace splat::capture {

struct Stream {
  double seconds = 0;  // 0 if the file does not say.
  int shorter_side = 0;
  bool is_sideways = false;  // ffmpeg gives its frames a quarter turn before any filter.
};

Stream probe(const FramesJob& video, const Hooks& hooks);

// Whether the help that these words ask for holds `text`.
bool ffmpeg_lists(std::vector<std::string> words, std::string_view text, const Hooks& hooks);

struct Decoding {
  std::string filters;  // Must end in one size and pixel format.
  size_t frame_bytes = 0;
  std::function<void(const uint8_t*)> frame;
  std::function<void(std::string_view)> message;  // Takes each line that ffmpeg prints.
};

// Runs every frame through the filters once. Gives ffmpeg's last complaint, if it had one.
std::string decode(const FramesJob& video, const Decoding& decoding, const Hooks& hooks);

}  // namespace splat::capture

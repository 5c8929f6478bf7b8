// Reads a video through ffprobe and ffmpeg.
#pragma once

#include "base/process.h"
#include "sfm/import/video/frame_format.h"
#include "sfm/import/video/frames.h"

namespace splat::capture {

struct Keyframe {
  size_t number = 0;
  double seek = 0;  // The second to ask for, so that decoding starts here.
};

struct Stream {
  std::string codec;
  std::string layout;
  ImageSize size;
  double seconds = 0;        // 0 if the file does not say.
  size_t frames = 0;         // About.
  size_t bytes = 0;          // Of the file.
  bool is_sideways = false;  // ffmpeg gives its frames a quarter turn before any filter.
  // Of each frame, in order. Both are empty unless ffmpeg can seek to a frame and tell it by this.
  std::vector<int64_t> timestamps;
  std::vector<Keyframe> keyframes;
};

// Reads the whole file, but decodes next to none of it.
Stream probe(const FramesJob& job, const Stop& stop);

struct Decoding {
  std::optional<Keyframe> from;
  std::optional<size_t> until;  // The number of the first frame that is not wanted.
  int threads = 1;
  std::optional<int> cuda_card;
  bool skips_unreferenced = false;  // Frames from which no other is predicted.
  bool deinterlaces = false;        // Leaves the first field's moment of each interlaced frame.
  bool has_one_layout = false;      // Converts all frames to one that holds any.
};

// Gives ffmpeg's last complaint, if it had one. `take` may exchange the frame's bytes for others.
std::string decode(const FramesJob& job, const Stream& stream, const Decoding& decoding,
                   const std::function<void(RawFrame&)>& take, const Stop& stop);

}  // namespace splat::capture

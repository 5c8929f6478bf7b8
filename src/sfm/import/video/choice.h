// Chooses sharp frames that follow the camera's motion, in two steps: a shortlist as the frames
// pass, so that only one of them is held, and the choice itself once all the motion is known.
#pragma once

#include <functional>
#include <span>

#include "sfm/import/video/judge.h"

namespace splat::capture {

// How many frames to take, unless the camera moves fast. `seconds` is the video's length, or 0.
double frames_wanted(double seconds);

struct Candidate {
  size_t number = 0;
  ImageSize size;  // As shown.
  double sharpness = 0;
  double travel = 0;  // The motion since the first frame.
};

// Of a run of frames.
struct Shortlist {
  std::vector<Candidate> candidates;
  Thumbnail first;  // Empty if there were no frames.
  Thumbnail last;
  double travel = 0;
};

// Cuts a run of frames into spans of equal length, or shorter ones where the camera moves fast, and
// lists the sharpest frame near the middle of each.
class Shortlister {
 public:
  // Takes a listed frame, and may exchange its bytes for others.
  using Keep = std::function<void(size_t number, RawFrame&)>;

  // A span has 1 / `rate` frames.
  Shortlister(double rate, Keep keep) : rate_(rate), keep_(std::move(keep)) {}

  // Numbers rise, but may leave frames out. May exchange the frame's bytes for others.
  void add(size_t number, RawFrame& frame);
  // Gives the list, and starts on another run.
  Shortlist finish(double next_rate);

 private:
  void end_span();

  double rate_;
  Keep keep_;
  Judge judge_;
  Shortlist list_;
  size_t number_ = 0;
  double spans_ = 0;  // That lie behind the last frame.
  std::optional<Candidate> best_;
  bool is_best_central_ = false;
  RawFrame best_frame_;
};

// From the lists of consecutive runs.
std::vector<Candidate> choose_frames(std::span<const Shortlist> lists, double wanted);

}  // namespace splat::capture

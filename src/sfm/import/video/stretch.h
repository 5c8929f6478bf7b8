// Has one ffmpeg decode a stretch of a video, and writes the frames that make the shortlist.
#pragma once

#include "sfm/import/video/choice.h"
#include "sfm/import/video/ffmpeg.h"

namespace splat::capture {

// A run of frames with a shortlist of its own. Pieces follow from the file alone, and stretches are
// made of whole ones, so the choice does not depend on how the work is shared.
struct Piece {
  Keyframe start;  // The first piece starts with the video, at a keyframe or not.
  size_t end = 0;
  double rate = 0;  // Spans for each frame.
  Shortlist list;
};

std::vector<Piece> pieces_of(const Stream& stream);

// Why a reading has to be done another way.
struct Obstacle : std::exception {
  enum Kind : uint8_t { interlacing, new_layout, bad_split };
  explicit Obstacle(Kind found) : kind(found) {}
  Kind kind;
};

struct StretchResult {
  size_t end = 0;  // One past the last frame's number.
  std::string complaint;
};

// Fills in the pieces' lists, and tells `passed` how many frames each step has gone on by. Throws
// an Obstacle, or ProgramFailed, which may mean only that the card did not take the video.
StretchResult read_stretch(const FramesJob& job, const Stream& stream, std::span<Piece> pieces,
                           Decoding decoding, const std::function<void(size_t)>& passed,
                           const Stop& stop);

void write_frame(const fs::path& path, const Photo& photo, bool has_full_chroma);

}  // namespace splat::capture

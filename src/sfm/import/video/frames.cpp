#include "sfm/import/video/frames.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/errors.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/parallel.h"
#include "data/file_finder.h"
#include "formats/images/resample.h"
#include "sfm/import/kept_folder.h"
#include "sfm/import/pictures.h"
#include "sfm/import/video/reading.h"

namespace splat::capture {
namespace {

// Frames of one shape take the size that most of them have, so that they can share a lens.
ImageSize common_size(const std::vector<Candidate>& chosen, ImageSize own) {
  std::map<ImageSize, int> votes;
  for (const Candidate& frame : chosen) {
    const double ratio = 1.0 * frame.size.width * own.height / frame.size.height / own.width;
    if (std::abs(ratio - 1) < 0.005) ++votes[frame.size];
  }
  return std::ranges::max_element(
             votes, {}, [](const auto& vote) { return std::pair{vote.second, vote.first}; })
      ->first;
}

// Names each frame by its number in the video. Gives how many there were to choose from.
size_t extract(const FramesJob& job, const Hooks& hooks) {
  const Stream stream = probe(job, hooks.stop);
  make_folder(job.folder);
  const Reading reading = read_video(job, stream, hooks);
  const std::vector<Candidate> chosen = choose_frames(reading.lists, frames_wanted(stream.seconds));
  if (chosen.empty()) throw FileError(job.given, "has no frame that can be decoded");
  if (!reading.complaint.empty()) {
    hooks.warn(fmt::format("{} is damaged; using the frames that could be read. ffmpeg says: {}",
                           job.given.string(), reading.complaint));
  }
  for (const fs::path& path : list_folder(job.folder)) {
    const std::optional<size_t> number = picture_number(path);
    if (number && !std::ranges::binary_search(chosen, *number, {}, &Candidate::number)) {
      remove_written(path);
    }
  }
  sync_path(job.folder);
  parallel_each(chosen.size(), [&](size_t i) {
    const ImageSize size = common_size(chosen, chosen[i].size);
    if (size == chosen[i].size) return;
    const fs::path path = job.folder / picture_name(chosen[i].number);
    write_frame(path, resized(read_photo(path), size), true);
  });
  return reading.frames;
}

}  // namespace

Frames take_frames(const FramesJob& job, const Hooks& hooks) {
  try {
    if (!fs::exists(job.count_file)) {
      write_file(job.count_file, std::to_string(extract(job, hooks)));
    }
  } catch (const ProgramFailed& failure) {
    throw file_error(job.given, "cannot take frames from it: {}", failure.what());
  }
  Frames frames{.in_video = parse_number<size_t>(read_file(job.count_file)).value_or(0)};
  for (const fs::path& path : list_folder(job.folder)) {
    const size_t number = picture_number(path).value_or(frames.in_video);
    if (number >= frames.in_video) continue;
    frames.chosen.push_back({number, path.filename(), read_photo_size(path)});
  }
  std::ranges::sort(frames.chosen, {}, &Frame::number);
  return frames;
}

}  // namespace splat::capture

#include "sfm/import/pictures.h"

#include <fmt/format.h>

#include <map>

#include "base/numbers.h"
#include "sfm/import/video/frames.h"

namespace splat::capture {

std::vector<int> reductions_of(const Pictures& pictures) {
  std::vector<int> reductions(pictures.files.size());
  for (const Group& group : pictures.groups) {
    for (const size_t member : group.members) reductions[member] = group.reduction;
  }
  return reductions;
}

std::string picture_name(size_t number) { return fmt::format("{:06}.jpg", number); }

std::optional<size_t> picture_number(const fs::path& path) {
  const std::optional<size_t> number = parse_number<size_t>(path.stem().string());
  return number && path.filename() == picture_name(*number) ? number : std::nullopt;
}

Pictures take_frames(const Source& video, const fs::path& folder, const Hooks& hooks) {
  const Frames frames =
      take_frames({video.path, video.given, folder / kPicturesFolder, folder / kFramesFile}, hooks);
  Pictures pictures{.frames = frames.in_video};
  std::map<ImageSize, std::vector<size_t>> by_size;
  for (const Frame& frame : frames.chosen) {
    by_size[frame.size].push_back(pictures.files.size());
    pictures.files.push_back(frame.file);
  }
  pictures.names = pictures.files;
  for (auto& [size, members] : by_size) pictures.groups.push_back({size, 0, std::move(members)});
  return pictures;
}

}  // namespace splat::capture

// libFuzzer entry points for what is read while poses are found.
#include <cstdlib>

#include "data/gps.h"
#include "sfm/import/colmap/model_files.h"
#include "sfm/import/model_writer.h"
#include "sfm/import/not_photos.h"
#include "sfm/import/optics.h"
#include "sfm/import/stages_file.h"
#include "sfm/import/video/develop.h"
#include "sfm/import/video/judge.h"
#include "sfm/import/workspace.h"
#include "survive.h"

namespace splat::fuzz {
namespace {

// Takes what comes before the first `mark`, and the mark, off the front.
std::string_view take_part(std::string_view& rest, std::string_view mark) {
  const std::string_view part = rest.substr(0, rest.find(mark));
  rest.remove_prefix(std::min(rest.size(), part.size() + mark.size()));
  return part;
}

}  // namespace

extern "C" {
// What `ffmpeg -vf showinfo` prints.
int fuzz_ffmpeg_report(const char* data, size_t size) {
  std::deque<capture::FrameFormat> frames;
  for (std::string_view rest(data, size); !rest.empty();) {
    capture::read_report(take_part(rest, "\n"), frames);
  }
  for (const capture::FrameFormat& frame : frames) {
    capture::shown_size(frame);
    const auto [width, height] = frame.size;
    if (frame.layout == nullptr || std::min(width, height) < 1 || std::max(width, height) > 64) {
      continue;
    }
    const capture::RawFrame raw{frame, std::vector<uint8_t>(frame_bytes(frame), size)};
    capture::Judge().look_at(raw);
    capture::develop(raw);
  }
  return 0;
}

// COLMAP's three files, with "====" between them, for the pictures 000000.jpg to 000002.jpg.
int fuzz_found_model(const char* data, size_t size) {
  return survive([&](const Folder& folder) {
    std::string_view rest(data, size);
    for (const char* name : {"cameras.bin", "images.bin", "points3D.bin"}) {
      folder.put(name, take_part(rest, "===="));
    }
    const sfm::Reconstruction model = capture::read_found_model(folder.path, 3);
    capture::encode_cameras(model);
    capture::encode_images(model, std::vector<capture::Picture>(3));
    capture::encode_points(model);
  });
}

// What an interrupted job keeps of two pictures, for the origin "cpu".
int fuzz_stages(const char* data, size_t size) {
  return survive([&](const Folder& folder) {
    const auto path = folder.put("a", {data, size});
    capture::read_stages(path, "cpu", {.lenses = {{.size = {64, 48}}}, .lens_of = {0, 0}});
  });
}

// A block of EXIF or of XMP.
int fuzz_camera_tags(const char* data, size_t size) {
  const ExifPointer exif = parse_exif({data, size});
  capture::group_by_lens({capture::optics_of(exif.get(), {64, 48})});
  local_places(std::array{fix_of(*exif), std::optional(Fix{1, 2, 3})});
  capture::says_360({data, size});
  return 0;
}

// Pairs of paths, each path ending in a zero byte. The renames are made, in a video's poses.
int fuzz_renames(const char* data, size_t size) {
  return survive([&](const Folder& folder) {
    const capture::Source video{.path = folder.put("a/b/v.mp4", ""), .is_video = true};
    for (const std::string place : {"a/b/v.mp4.poses/", "a/b/v.mp4.poses.partial/"}) {
      folder.put(place + capture::kRecordFile, to_json(capture::Record()));
      folder.put(place + "images/000000.jpg", "");
    }
    const auto list = folder.put("a/b/v.mp4.poses/.splat-moves", {data, size});
    capture::finish_interrupted_commit(video, list.parent_path());
    if (!exists(video.path)) std::abort();
  });
}

int fuzz_render_mark(const char* data, size_t size) {
  return survive(
      [&](const Folder& folder) { capture::is_drawn_by_splat(folder.put("a", {data, size})); });
}
}

}  // namespace splat::fuzz

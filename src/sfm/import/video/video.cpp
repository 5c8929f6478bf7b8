#include "sfm/import/video/video.h"

#include <fmt/format.h>

#include "base/files.h"

namespace splat::capture {

namespace {

void encode_video(const fs::path& path, const VideoFormat& format,
                  const std::function<Photo(size_t)>& frame, const Stop& stop) {
  size_t next = 0;
  const auto input = [&]() -> std::string {
    if (next == format.frames) return {};
    const Photo photo = frame(next++);
    return {reinterpret_cast<const char*>(photo.pixels.data()),
            photo.pixels.size() * sizeof(Rgba8)};
  };
  std::vector<std::string> words{"ffmpeg", "-v",       "error",    "-y",
                                 "-f",     "rawvideo", "-pix_fmt", "rgba"};
  const auto add = [&](std::initializer_list<std::string> more) {
    words.insert(words.end(), more);
  };
  add({"-s", fmt::format("{}x{}", format.size.width, format.size.height)});
  add({"-framerate", fmt::format("{}", format.frames_per_second), "-i", "pipe:0"});
  // Players guess at the colours of a video that does not name them.
  add({"-vf",
       "scale=out_color_matrix=bt709:flags=accurate_rnd,format=yuv420p,"
       "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1"});
  add({"-c:v", "libx264", "-preset", "fast", "-crf", "17", "-movflags", "+faststart"});
  add({"-f", "mp4", file_url(path)});
  // ffmpeg 5 exits with 0 if the disk fills as it ends the file.
  std::string complaint;
  const auto message = [&](std::string_view line) {
    if (line.starts_with("Error ")) complaint = line;
  };
  run({.words = words, .input = input, .message = message, .stop = stop});
  if (!complaint.empty()) throw ProgramFailed("ffmpeg failed: " + complaint);
}

// Reads every frame's bytes, without decoding them.
void require_whole_video(const fs::path& path, size_t frames, const Stop& stop) {
  size_t found = 0;
  run({.words = {"ffmpeg", "-v", "error", "-xerror", "-f", "mp4", "-i", file_url(path), "-c",
                 "copy", "-f", "framecrc", "pipe:1"},
       .message = [&](std::string_view line) { found += line.starts_with("0,") ? 1 : 0; },
       .stop = stop});
  if (found != frames) {
    throw ProgramFailed(fmt::format("ffmpeg wrote {} of {} frames", found, frames));
  }
}

}  // namespace

void write_video(const fs::path& path, const VideoFormat& format,
                 const std::function<Photo(size_t)>& frame, const Stop& stop) {
  FileWriter file(path);
  file.write_by_name([&](const fs::path& temporary) {
    encode_video(temporary, format, frame, stop);
    require_whole_video(temporary, format.frames, stop);
  });
  file.commit();
}

}  // namespace splat::capture

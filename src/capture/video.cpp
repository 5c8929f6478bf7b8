#include "capture/video.h"

#include <fmt/format.h>

#include "io/files.h"

namespace splat::capture {

namespace fs = std::filesystem;

void write_video(const fs::path& path, const VideoFormat& format,
                 const std::function<Photo(size_t)>& frame, const Stop& stop) {
  // Never committed: it checks the place, and keeps other writers away.
  const FileWriter claim(path);
  const fs::path temporary = path.parent_path() / ("." + path.filename().string() + ".encoding");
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
  add({"-f", "mp4", file_url(temporary)});
  try {
    run({.words = words, .input = input, .stop = stop});
    fs::rename(temporary, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
}

}  // namespace splat::capture

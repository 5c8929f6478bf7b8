#include "sfm/import/video/ffmpeg.h"

#include <algorithm>
#include <cmath>

#include "base/json_reader.h"
#include "base/numbers.h"
#include "formats/images/image_io.h"

namespace splat::capture {
namespace {

// A playlist under a video's name would lead to other files, or to the network.
std::vector<std::string> reading(std::vector<std::string> words, const FramesJob& video,
                                 std::initializer_list<std::string> rest) {
  words.insert(words.end(), {"-protocol_whitelist", "file", "-format_whitelist",
                             "mov,matroska,avi,mpegts,mpeg,asf", "-i", file_url(video.video)});
  words.insert(words.end(), rest);
  return words;
}

std::string output_of(std::vector<std::string> words, const Hooks& hooks) {
  std::string text;
  run({.words = std::move(words),
       .output = [&](std::string_view bytes) { text += bytes; },
       .stop = hooks.stop});
  return text;
}

// The line without its level, or nothing if that is less than an error.
std::optional<std::string> complaint_in(std::string_view line) {
  for (const std::string_view level : {"[error] ", "[fatal] "}) {
    const size_t start = line.find(level);
    if (start < line.find("[info] ")) return std::string(line).erase(start, level.size());
  }
  return std::nullopt;
}

}  // namespace

Stream probe(const FramesJob& video, const Hooks& hooks) {
  const JsonReader json(
      video.given,
      output_of(
          reading({"ffprobe", "-v", "error"}, video,
                  {"-select_streams", "V:0", "-show_entries",
                   "stream=width,height:stream_side_data=rotation:format=duration", "-of", "json"}),
          hooks));
  const std::vector<JsonReader> streams = json.member("streams").items();
  if (streams.empty()) throw FileError(video.given, "has no video stream");
  const auto side = [&](const char* key) {
    return streams[0].member(key).whole_number(1, kMaxImageSide);
  };
  Stream stream{.shorter_side = std::min(side("width"), side("height"))};
  if (const auto duration = json.member("format").find("duration")) {
    stream.seconds = parse_number<double>(duration->text()).value_or(0);
  }
  if (const auto list = streams[0].find("side_data_list")) {
    stream.is_sideways = std::ranges::any_of(list->items(), [](const JsonReader& data) {
      const auto degrees = data.find("rotation");
      return degrees && std::abs(std::abs(std::fmod(degrees->number(), 180)) - 90) < 1;
    });
  }
  return stream;
}

bool ffmpeg_lists(std::vector<std::string> words, std::string_view text, const Hooks& hooks) {
  words.insert(words.begin(), {"ffmpeg", "-v", "error"});
  return output_of(std::move(words), hooks).find(text) != std::string::npos;
}

std::string decode(const FramesJob& video, const Decoding& decoding, const Hooks& hooks) {
  std::string pending;
  std::string complaint;
  const auto take = [&](std::string_view bytes) {
    const size_t size = decoding.frame_bytes;
    for (pending += bytes; pending.size() >= size; pending.erase(0, size)) {
      decoding.frame(reinterpret_cast<const uint8_t*>(pending.data()));
    }
  };
  const auto listen = [&](std::string_view line) {
    complaint = complaint_in(line).value_or(complaint);
    if (decoding.message) decoding.message(line);
  };
  try {
    // Frames are numbered as they leave, since uneven times may round to one, which is an error.
    run({.words = reading(
             {"ffmpeg", "-nostdin", "-hide_banner", "-nostats", "-v", "repeat+level+info"}, video,
             {"-map", "0:V:0", "-fps_mode", "passthrough", "-vf", decoding.filters, "-bsf:v",
              "setts=ts=N", "-f", "rawvideo", "pipe:1"}),
         .output = take,
         .message = listen,
         .stop = hooks.stop});
  } catch (const ProgramFailed&) {
    if (complaint.empty()) throw;
    throw ProgramFailed("ffmpeg failed: " + complaint);
  }
  return complaint;
}

}  // namespace splat::capture

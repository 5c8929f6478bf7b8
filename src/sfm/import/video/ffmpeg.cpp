#include "sfm/import/video/ffmpeg.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/json_reader.h"
#include "base/numbers.h"

namespace splat::capture {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, std::initializer_list<std::string> more) {
  words.insert(words.end(), more);
}

// A playlist under a video's name would lead to other files, or to the network.
void append_input(Words& words, const FramesJob& job) {
  append(words, {"-protocol_whitelist", "file", "-format_whitelist",
                 "mov,matroska,avi,mpegts,mpeg,asf", "-i", file_url(job.video)});
}

std::string text_of(const JsonReader& object, const char* key) {
  const std::optional<JsonReader> member = object.find(key);
  return member ? member->text() : "";
}

// A fraction such as 1/600, or 0.
double ratio_in(std::string_view text) {
  const size_t mark = text.find('/');
  const int over = parse_number<int>(text.substr(0, mark)).value_or(0);
  const int under = parse_number<int>(text.substr(mark + 1)).value_or(0);
  return over > 0 && under > 0 ? static_cast<double>(over) / under : 0;
}

// Leaves the stream as it is, unless each frame has a timestamp of its own.
void index_frames(const std::vector<JsonReader>& packets, double tick, Stream& stream) {
  constexpr double kLargestExact = 0x1p53;
  std::vector<std::pair<int64_t, bool>> frames;
  for (const JsonReader& packet : packets) {
    const std::string flags = text_of(packet, "flags");
    if (flags.find('D') != std::string::npos) continue;  // An edit list leaves it out.
    const std::optional<JsonReader> time = packet.find("pts");
    if (!time || std::abs(time->number()) >= kLargestExact) return;
    frames.emplace_back(static_cast<int64_t>(time->number()), flags.starts_with('K'));
  }
  std::ranges::sort(frames);
  const auto time_of = [](const auto& frame) { return frame.first; };
  if (frames.empty() || std::ranges::adjacent_find(frames, {}, time_of) != frames.end()) return;
  stream.frames = frames.size();
  for (const auto& [time, is_key] : frames) {
    if (is_key) stream.keyframes.push_back({stream.timestamps.size()});
    stream.timestamps.push_back(time);
  }
  // ffmpeg goes back to a keyframe from about the time it is given, so that is halfway to the next.
  size_t next = frames.size() - 1;
  for (size_t i = stream.keyframes.size(); i-- > 0;) {
    Keyframe& key = stream.keyframes[i];
    key.seek = tick * static_cast<double>(frames[key.number].first + frames[next].first) / 2;
    next = key.number;
  }
}

// The line without its level, or nothing if that is less than an error.
std::optional<std::string> complaint_in(std::string_view line) {
  for (const std::string_view level : {"[error] ", "[fatal] "}) {
    const size_t start = line.find(level);
    if (start < line.find("[info] ")) return std::string(line).erase(start, level.size());
  }
  return std::nullopt;
}

std::string filters_for(const Stream& stream, const Decoding& decoding) {
  std::string filters;
  if (decoding.from) {
    filters += fmt::format("trim=start_pts={},", stream.timestamps[decoding.from->number]);
  }
  if (decoding.until)
    filters += fmt::format("trim=end_pts={},", stream.timestamps[*decoding.until]);
  if (decoding.deinterlaces) {
    // The fields of a frame that was turned are its columns.
    filters += fmt::format("{0}bwdif=mode=send_frame:deint=interlaced,{0}",
                           stream.is_sideways ? "transpose=cclock_flip," : "");
  }
  // With the same tags on all frames, a newer ffmpeg converts none after it has described them.
  return fmt::format("{}format={},{},setparams=range=pc:colorspace=unknown", filters,
                     decoding.has_one_layout ? "yuv444p10le" : known_layouts(), kReportingFilters);
}

Words decoding_words(const FramesJob& job, const Stream& stream, const Decoding& decoding) {
  Words words{"ffmpeg", "-nostdin", "-hide_banner", "-nostats", "-v", "repeat+level+info"};
  append(words, {"-filter_threads", std::to_string(decoding.threads), "-threads",
                 std::to_string(decoding.threads)});
  if (decoding.cuda_card) {
    append(words, {"-hwaccel", "cuda", "-hwaccel_device", std::to_string(*decoding.cuda_card)});
  }
  if (decoding.skips_unreferenced) append(words, {"-skip_frame", "noref"});
  if (!stream.timestamps.empty()) append(words, {"-copyts"});
  if (decoding.from) {
    append(words, {"-noaccurate_seek", "-seek_timestamp", "1", "-ss",
                   fmt::format("{:.6f}", decoding.from->seek)});
  }
  append_input(words, job);
  append(words, {"-map", "0:V:0", "-fps_mode", "passthrough", "-noautoscale", "-vf",
                 filters_for(stream, decoding)});
  // Frames are numbered as they leave, since uneven times may round to one, which is an error.
  append(words, {"-bsf:v", "setts=ts=N", "-threads", "1", "-avioflags", "direct", "-f", "rawvideo",
                 "pipe:1"});
  return words;
}

}  // namespace

Stream probe(const FramesJob& job, const Stop& stop) {
  Words words{"ffprobe", "-v", "error", "-select_streams", "V:0", "-of", "json=compact=1"};
  append(words, {"-show_entries",
                 "stream=codec_name,pix_fmt,width,height,time_base,avg_frame_rate:"
                 "stream_side_data=rotation:format=format_name,duration,size:packet=pts,flags"});
  append_input(words, job);
  std::string text;
  run({.words = words, .output = [&](std::string_view bytes) { text += bytes; }, .stop = stop});
  const JsonReader json(job.given, text);
  const std::vector<JsonReader> streams = json.member("streams").items();
  if (streams.empty()) throw FileError(job.given, "has no video stream");
  const JsonReader& video = streams[0];
  const auto side = [&](const char* key) {
    return video.member(key).whole_number(1, kMaxImageSide);
  };
  const JsonReader format = json.member("format");
  const std::vector<JsonReader> packets = json.member("packets").items();
  Stream stream{.codec = text_of(video, "codec_name"),
                .layout = text_of(video, "pix_fmt"),
                .size = {side("width"), side("height")},
                .seconds = parse_number<double>(text_of(format, "duration")).value_or(0),
                .frames = packets.size(),
                .bytes = parse_number<size_t>(text_of(format, "size")).value_or(0)};
  // Each field may be a packet.
  const double timed = std::ceil(stream.seconds * ratio_in(text_of(video, "avg_frame_rate")));
  if (timed < static_cast<double>(stream.frames) && timed > 0) {
    stream.frames = std::max(static_cast<size_t>(timed), stream.frames / 2);
  }
  if (const auto list = video.find("side_data_list")) {
    stream.is_sideways = std::ranges::any_of(list->items(), [](const JsonReader& data) {
      const auto degrees = data.find("rotation");
      return degrees && std::abs(std::abs(std::fmod(degrees->number(), 180)) - 90) < 1;
    });
  }
  // In other containers, ffmpeg's seeking may end between keyframes.
  const std::string container = text_of(format, "format_name");
  if (container.starts_with("mov") || container.starts_with("matroska")) {
    index_frames(packets, ratio_in(text_of(video, "time_base")), stream);
  }
  return stream;
}

std::string decode(const FramesJob& job, const Stream& stream, const Decoding& decoding,
                   const std::function<void(RawFrame&)>& take, const Stop& stop) {
  std::deque<FrameFormat> described;  // Each frame is, before its bytes are sent.
  RawFrame frame;
  const auto receive = [&](std::string_view bytes) {
    while (!bytes.empty()) {
      if (described.empty() || described[0].layout == nullptr) {
        throw ProgramFailed("ffmpeg gave a frame that it did not describe");
      }
      if (!is_allowed(described[0].size) || !is_allowed(shown_size(described[0]))) {
        throw FileError(job.given, "has a frame that is too large to use");
      }
      const size_t size = frame_bytes(described[0]);
      const size_t count = std::min(bytes.size(), size - frame.bytes.size());
      const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
      frame.bytes.reserve(size);
      frame.bytes.insert(frame.bytes.end(), first, first + count);
      bytes.remove_prefix(count);
      if (frame.bytes.size() < size) return;
      frame.format = described[0];
      described.pop_front();
      take(frame);
      frame.bytes.clear();
    }
  };
  std::string complaint;
  const auto listen = [&](std::string_view line) {
    complaint = complaint_in(line).value_or(complaint);
    read_report(line, described);
  };
  try {
    run({.words = decoding_words(job, stream, decoding),
         // Each further queue would delay the start on a card.
         .variables = {"CUDA_DEVICE_MAX_CONNECTIONS=1"},
         .output = receive,
         .message = listen,
         .stop = stop});
  } catch (const ProgramFailed&) {
    if (complaint.empty()) throw;
    throw ProgramFailed("ffmpeg failed: " + complaint);
  }
  if (!described.empty()) throw ProgramFailed("ffmpeg described a frame that it did not give");
  return complaint;
}

}  // namespace splat::capture

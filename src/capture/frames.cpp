// A video is decoded twice: small and grey to judge every frame, then in full for those chosen.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "capture/pictures.h"
#include "io/datasets/file_finder.h"
#include "io/files.h"
#include "io/json_reader.h"
#include "io/text_reader.h"

namespace splat::capture {
namespace {

namespace fs = std::filesystem;

constexpr int kJudgedSide = 768;
constexpr int kThumbnailSide = 32;
constexpr double kFramesPerSecond = 3;
constexpr double kFewestWanted = 60;
constexpr double kMostWanted = 300;
// In thumbnail pixels. Below this, the camera has not moved.
constexpr double kLeastMotion = 0.1;

struct Frame {
  double sharpness = 0;  // The energy of the Laplacian.
  double travel = 0;     // Since the first frame, in about thumbnail pixels.
};

// Takes a stream of square grey frames, whose side is a multiple of the thumbnail's.
class Judge {
 public:
  explicit Judge(int side) : side_(side) {}

  void add(std::string_view bytes) {
    const size_t frame_bytes = static_cast<size_t>(side_) * side_;
    for (pending_ += bytes; pending_.size() >= frame_bytes; pending_.erase(0, frame_bytes)) {
      add_frame(reinterpret_cast<const uint8_t*>(pending_.data()));
    }
  }

  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }

 private:
  void add_frame(const uint8_t* pixels) {
    const int block = side_ / kThumbnailSide;
    Raster<int> thumbnail(kThumbnailSide, kThumbnailSide);
    int64_t energy = 0;
    for (int y = 1; y < side_ - 1; ++y) {
      for (int x = 1; x < side_ - 1; ++x) {
        const uint8_t* p = pixels + y * side_ + x;
        const int64_t laplacian = 4 * p[0] - p[-1] - p[1] - p[-side_] - p[side_];
        energy += laplacian * laplacian;
        thumbnail.at(x / block, y / block) += p[0];
      }
    }
    const double travel = frames_.empty() ? 0 : frames_.back().travel + motion_to(thumbnail);
    frames_.push_back({static_cast<double>(energy), travel});
    previous_ = std::move(thumbnail);
  }

  // A picture that shifts changes by the shift times its gradient.
  [[nodiscard]] double motion_to(const Raster<int>& next) const {
    double change = 0;
    double gradient = 1;
    for (int y = 2; y < kThumbnailSide - 1; ++y) {
      for (int x = 2; x < kThumbnailSide - 1; ++x) {
        const int value = next.at(x, y);
        change += std::abs(value - previous_.at(x, y));
        gradient +=
            (std::abs(value - next.at(x - 1, y)) + std::abs(value - next.at(x, y - 1))) / 2.0;
      }
    }
    return std::min(change / gradient, 4.0);
  }

  int side_;
  std::string pending_;
  Raster<int> previous_;
  std::vector<Frame> frames_;
};

// Cuts the video wherever the camera has moved by `step`, and takes the sharpest frame of each
// stretch. The ends of a long stretch are left out, so that two choices are never neighbours.
std::vector<size_t> sharpest_each(const std::vector<Frame>& frames, double step) {
  std::vector<size_t> chosen;
  for (auto first = frames.begin(); first != frames.end();) {
    const auto last = std::find_if(first, frames.end(), [&](const Frame& frame) {
      return frame.travel >= first->travel + step;
    });
    const ptrdiff_t margin = (last - first) / 5;
    chosen.push_back(
        std::ranges::max_element(first + margin, last - margin, {}, &Frame::sharpness) -
        frames.begin());
    first = last;
  }
  return chosen;
}

std::vector<size_t> choose(const std::vector<Frame>& frames, double seconds) {
  const auto wanted =
      static_cast<size_t>(std::clamp(kFramesPerSecond * seconds, kFewestWanted, kMostWanted));
  for (double step = kLeastMotion;; step *= 1.02) {
    std::vector<size_t> chosen = sharpest_each(frames, step);
    if (chosen.size() <= wanted) return chosen;
  }
}

// An ffmpeg expression that is true for these frame numbers. As a search tree it stays shallow,
// which ffmpeg's parser needs.
std::string is_one_of(std::span<const size_t> numbers) {
  if (numbers.size() == 1) return fmt::format("eq(n,{})", numbers[0]);
  const size_t half = numbers.size() / 2;
  return fmt::format("if(lt(n,{}),{},{})", numbers[half], is_one_of(numbers.first(half)),
                     is_one_of(numbers.subspan(half)));
}

// A playlist under a video's name would lead to other files, or to the network.
std::vector<std::string> reading(const char* program, const Source& video,
                                 std::initializer_list<std::string> rest) {
  std::vector<std::string> words{program, "-v", "error", "-protocol_whitelist", "file"};
  words.insert(words.end(), {"-format_whitelist", "mov,matroska,avi,mpegts,mpeg,asf", "-i",
                             file_url(video.path)});
  words.insert(words.end(), rest);
  return words;
}

struct Stream {
  double seconds;  // 0 if the file does not say.
  int shorter_side;
};

Stream probe(const Source& video, const Hooks& hooks) {
  std::string text;
  run({.words = reading("ffprobe", video,
                        {"-select_streams", "V:0", "-show_entries",
                         "stream=width,height,color_transfer:format=duration", "-of", "json"}),
       .output = [&](std::string_view bytes) { text += bytes; },
       .stop = hooks.stop});
  const JsonReader json(video.given, text);
  const std::vector<JsonReader> streams = json.member("streams").items();
  if (streams.empty()) throw FileError(video.given, "has no video stream");
  const auto transfer = streams[0].find("color_transfer");
  if (transfer && (transfer->text() == "arib-std-b67" || transfer->text() == "smpte2084")) {
    hooks.warn("the video is HDR, so the scene's colours will look flat; record with HDR off");
  }
  const auto duration = json.member("format").find("duration");
  const auto side = [&](const char* key) {
    return streams[0].member(key).whole_number(1, kMaxImageSide);
  };
  return {duration ? parse_number<double>(duration->text()).value_or(0) : 0,
          std::min(side("width"), side("height"))};
}

// Runs ffmpeg over every frame once, and turns its reports into progress. Gives its last complaint.
std::string decode(Job job, double seconds, std::string_view activity, const Hooks& hooks) {
  job.words.insert(job.words.begin() + 1, {"-nostdin", "-progress", "pipe:2"});
  job.stop = hooks.stop;
  std::string complaint;
  job.message = [&](std::string_view line) {
    constexpr std::string_view kTime = "out_time_us=";
    if (line.find('=') >= line.find(' ') && line.find(' ') != std::string_view::npos)
      complaint = line;
    if (!line.starts_with(kTime)) return;
    const double done = parse_number<double>(line.substr(kTime.size())).value_or(0) / 1e6;
    hooks.progress(seconds > 0 ? done / seconds : 0, activity);
  };
  try {
    run(job);
  } catch (const ProgramFailed&) {
    if (complaint.empty()) throw;
    throw ProgramFailed("ffmpeg failed: " + complaint);
  }
  return complaint;
}

// Names each frame by its number in the video. Gives how many there were to choose from.
size_t extract(const Source& video, const fs::path& folder, const Hooks& hooks) {
  const auto [seconds, shorter_side] = probe(video, hooks);
  // In an enlarged frame, rounding would pass for detail.
  const int side =
      std::clamp(shorter_side / kThumbnailSide * kThumbnailSide, 2 * kThumbnailSide, kJudgedSide);
  Judge judge(side);
  const std::string complaint =
      decode({.words = reading("ffmpeg", video,
                               {"-map", "0:V:0", "-fps_mode", "passthrough", "-vf",
                                fmt::format("scale={0}:{0}:flags=area,format=gray", side), "-f",
                                "rawvideo", "pipe:1"}),
              .output = [&](std::string_view bytes) { judge.add(bytes); }},
             seconds, "judging the frames", hooks);
  if (judge.frames().empty()) throw FileError(video.given, "has no frame that can be decoded");
  if (!complaint.empty()) {
    hooks.warn(fmt::format("{} is damaged; using the {} frames that could be read. ffmpeg says: {}",
                           video.given.string(), judge.frames().size(), complaint));
  }
  const std::vector<size_t> chosen = choose(judge.frames(), seconds);

  fs::remove_all(folder);
  make_folder(folder);
  // By way of RGB, since a JPEG's colour matrix is not a video's.
  decode({.words = reading("ffmpeg", video,
                           {"-map", "0:V:0", "-fps_mode", "passthrough", "-vf",
                            fmt::format("select='{}',scale=flags=accurate_rnd+full_chroma_int,"
                                        "format=rgb24,scale=flags=accurate_rnd,format=yuvj444p",
                                        is_one_of(chosen)),
                            "-qmin", "1", "-q:v", "1", "-start_number", "0", "%d.jpg"}),
          .folder = folder},
         seconds, fmt::format("taking {} frames", chosen.size()), hooks);
  for (size_t i = 0; i < chosen.size(); ++i) {
    const fs::path taken = folder / fmt::format("{}.jpg", i);
    if (!fs::exists(taken))
      throw FileError(video.given, "gave fewer frames when it was read again");
    fs::rename(taken, folder / fmt::format("{:06}.jpg", chosen[i]));
  }
  return judge.frames().size();
}

}  // namespace

Pictures take_frames(const Source& video, const fs::path& folder, const Hooks& hooks) {
  const fs::path count = folder.parent_path() / "frames.txt";  // Written last.
  try {
    if (!fs::exists(count)) write_file(count, std::to_string(extract(video, folder, hooks)));
  } catch (const ProgramFailed& failure) {
    throw FileError(video.given, fmt::format("cannot take frames from it: {}", failure.what()));
  }
  Pictures pictures{.frames = parse_number<size_t>(read_file(count)).value_or(0)};
  for (const fs::path& path : list_folder(folder)) pictures.files.push_back(path.filename());
  pictures.names = pictures.files;
  Group& all = pictures.groups.emplace_back(read_photo_size(folder / pictures.files.at(0)));
  all.members.resize(pictures.files.size());
  std::iota(all.members.begin(), all.members.end(), 0);
  return pictures;
}

}  // namespace splat::capture

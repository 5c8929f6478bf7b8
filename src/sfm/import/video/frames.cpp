// A video is decoded twice: small and grey to judge every frame, then in full for those chosen.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <set>
#include <span>

#include "base/errors.h"
#include "base/files.h"
#include "base/numbers.h"
#include "data/file_finder.h"
#include "formats/images/codecs.h"
#include "sfm/import/kept_folder.h"
#include "sfm/import/pictures.h"
#include "sfm/import/video/ffmpeg.h"
#include "sfm/import/video/frame_format.h"
#include "sfm/import/video/judge.h"

namespace splat::capture {
namespace {

constexpr int kFrameQuality = 97;

// What the first reading found. Later ones start with the same filters, and so count alike.
struct Survey {
  std::string first_filters;
  std::vector<FrameFormat> frames;
  std::vector<size_t> chosen;
  std::string complaint;
};

Survey survey(const FramesJob& video, const Stream& stream, std::string first_filters,
              const Hooks& hooks) {
  Survey found{std::move(first_filters)};
  Judge judge(stream.shorter_side);
  const auto listen = [&](std::string_view line) {
    const size_t before = found.frames.size();
    read_report(line, found.frames);
    if (found.frames.size() == before) return;
    hooks.progress(stream.seconds > 0 ? found.frames.back().seconds / stream.seconds : 0,
                   "judging the frames");
  };
  found.complaint =
      decode(video,
             {.filters = fmt::format("{0}{1},setparams=color_trc=bt709:color_primaries=bt709,"
                                     "scale={2}:{2}:flags=area,format=gray",
                                     found.first_filters, kReportingFilter, judge.side()),
              .frame_bytes = static_cast<size_t>(judge.side()) * judge.side(),
              .frame = [&](const uint8_t* pixels) { judge.add(pixels); },
              .message = listen},
             hooks);
  if (judge.count() == 0) throw FileError(video.given, "has no frame that can be decoded");
  if (judge.count() != found.frames.size()) {
    throw ProgramFailed(
        fmt::format("ffmpeg gave {} frames, but described {}", judge.count(), found.frames.size()));
  }
  found.chosen = judge.choose(stream.seconds);
  return found;
}

// Frames of one shape take the size that most of them have, so that they can share a lens.
ImageSize common_size(const Survey& found, ImageSize own) {
  std::map<ImageSize, int> votes;
  for (const size_t number : found.chosen) {
    const ImageSize size = shown_size(found.frames[number]);
    const double ratio = 1.0 * size.width * own.height / size.height / own.width;
    if (std::abs(ratio - 1) < 0.005) ++votes[size];
  }
  return std::ranges::max_element(
             votes, {}, [](const auto& vote) { return std::pair{vote.second, vote.first}; })
      ->first;
}

// An ffmpeg expression that is true for these frame numbers. As a search tree it stays shallow,
// which ffmpeg's parser needs.
std::string is_one_of(std::span<const size_t> numbers) {
  if (numbers.size() == 1) return fmt::format("eq(n,{})", numbers[0]);
  const size_t half = numbers.size() / 2;
  return fmt::format("if(lt(n,{}),{},{})", numbers[half], is_one_of(numbers.first(half)),
                     is_one_of(numbers.subspan(half)));
}

// The chosen frames that one chain of filters suits.
struct Batch {
  ImageSize size;
  std::set<size_t> numbers;
};

std::map<std::string, Batch> batches_of(const FramesJob& video, const Survey& found,
                                        const Hooks& hooks) {
  const auto is_hdr = [](const FrameFormat& frame) { return !frame.hdr_transfer.empty(); };
  const bool has_hdr = std::ranges::any_of(found.frames, is_hdr);
  const bool has_zscale = has_hdr && ffmpeg_lists({"-filters"}, " zscale ", hooks);
  if (has_hdr && !has_zscale && !ffmpeg_lists({"-h", "filter=scale"}, " out_transfer ", hooks)) {
    throw FileError(video.given,
                    "is HDR, which this ffmpeg cannot convert; install ffmpeg 8 or newer, or one "
                    "with the zscale filter");
  }
  std::map<std::string, Batch> batches;
  for (const size_t number : found.chosen) {
    const ImageSize own = shown_size(found.frames[number]);
    if (!is_allowed(own)) {
      throw file_error(video.given, "frame {} is too large to use", number);
    }
    const ImageSize size = common_size(found, own);
    Batch& batch = batches[developing(found.frames[number], size, has_zscale)];
    batch.size = size;
    batch.numbers.insert(number);
  }
  return batches;
}

// Calls `keep` with the number and the picture of each frame of the batch.
void take(const FramesJob& video, const Survey& found, const std::string& filters,
          const Batch& batch, const std::function<void(size_t, const Photo&)>& keep,
          const Hooks& hooks) {
  std::set<size_t> counts;
  for (const size_t number : batch.numbers) counts.insert(found.frames[number].count);
  // Where ffmpeg has counted from 0 again, other frames pass as well.
  std::vector<size_t> passing;
  for (size_t number = 0; number < found.frames.size(); ++number) {
    if (counts.contains(found.frames[number].count)) passing.push_back(number);
  }
  Photo photo(batch.size.width, batch.size.height);
  const size_t bytes = photo.pixels.size() * sizeof(Rgba8);
  size_t arrived = 0;
  const auto receive = [&](const uint8_t* pixels) {
    const size_t place = arrived++;
    if (place >= passing.size() || !batch.numbers.contains(passing[place])) return;
    std::memcpy(photo.pixels.data(), pixels, bytes);
    keep(passing[place], photo);
  };
  decode(video,
         {.filters = fmt::format("{}select='{}',{}", found.first_filters,
                                 is_one_of(std::vector(counts.begin(), counts.end())), filters),
          .frame_bytes = bytes,
          .frame = receive},
         hooks);
  if (arrived != passing.size()) {
    throw FileError(video.given, "gave other frames when it was read again");
  }
}

// Names each frame by its number in the video. Gives how many there were to choose from.
size_t extract(const FramesJob& video, const fs::path& folder, const Hooks& hooks) {
  const Stream stream = probe(video, hooks);
  Survey found = survey(video, stream, "", hooks);
  // Only the frames can be trusted to say so.
  if (std::ranges::any_of(found.frames, &FrameFormat::is_interlaced)) {
    found = survey(video, stream, deinterlacing(stream.is_sideways), hooks);
  }
  if (!found.complaint.empty()) {
    hooks.warn(fmt::format("{} is damaged; using the {} frames that could be read. ffmpeg says: {}",
                           video.given.string(), found.frames.size(), found.complaint));
  }
  make_folder(folder);
  for (const fs::path& path : list_folder(folder)) {
    if (picture_number(path)) remove_written(path);
  }
  double taken = 0;
  const auto keep = [&](size_t number, const Photo& photo) {
    write_file(folder / picture_name(number), encode_jpeg(photo, {.quality = kFrameQuality}));
    hooks.progress(++taken / static_cast<double>(found.chosen.size()),
                   fmt::format("taking {} frames", found.chosen.size()));
  };
  for (const auto& [filters, batch] : batches_of(video, found, hooks)) {
    take(video, found, filters, batch, keep, hooks);
  }
  return found.frames.size();
}

}  // namespace

Frames take_frames(const FramesJob& job, const Hooks& hooks) {
  try {
    if (!fs::exists(job.count_file)) {
      write_file(job.count_file, std::to_string(extract(job, job.folder, hooks)));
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

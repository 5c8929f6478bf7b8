#include "sfm/import/video/stretch.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "base/files.h"
#include "formats/images/codecs.h"
#include "formats/images/resample.h"
#include "sfm/import/pictures.h"
#include "sfm/import/video/develop.h"

namespace splat::capture {
namespace {

// Develops and writes a few frames at a time on other threads, so that ffmpeg is not kept waiting.
class FrameWriter {
 public:
  FrameWriter(const fs::path& folder, int threads) : folder_(folder), slots_(threads) {}

  void start(size_t number, RawFrame& next) {
    Slot& slot = slots_[started_++ % slots_.size()];
    slot.wait();
    std::swap(slot.frame, next);
    slot.writing = std::async(std::launch::async, [this, number, &frame = slot.frame] {
      const FrameFormat& format = frame.format;
      const ImageSize size = shown_size(format);
      Photo photo = develop(frame);
      if (size != format.size) photo = resized(photo, size);
      write_frame(folder_ / picture_name(number), photo,
                  size != format.size || format.layout->down == 0);
    });
  }

  // The oldest first, so that a failure names the first frame that met it.
  void wait() {
    for (size_t i = 0; i < slots_.size(); ++i) slots_[(started_ + i) % slots_.size()].wait();
  }

 private:
  struct Slot {
    RawFrame frame;
    std::future<void> writing;

    void wait() {
      if (writing.valid()) writing.get();
    }
  };

  const fs::path& folder_;
  std::vector<Slot> slots_;
  size_t started_ = 0;
};

// By its timestamp, or else by counting. `least` is one more than the frame before it had.
size_t number_of(const FrameFormat& frame, const Stream& stream, size_t least) {
  const auto found = std::ranges::lower_bound(stream.timestamps, frame.timestamp.value_or(0));
  if (found == stream.timestamps.end() || *found != frame.timestamp) return least;
  return std::max<size_t>(least, found - stream.timestamps.begin());
}

}  // namespace

std::vector<Piece> pieces_of(const Stream& stream) {
  constexpr double kFewestFrames = 24;
  constexpr double kFewestSpans = 3;
  const size_t frames = std::max<size_t>(stream.frames, 1);
  const double rate = std::min(frames_wanted(stream.seconds) / static_cast<double>(frames), 1.0);
  const auto shortest = static_cast<size_t>(std::max(kFewestFrames, kFewestSpans / rate));
  std::vector<Piece> pieces{{.end = frames}};
  for (const Keyframe& key : stream.keyframes) {
    if (key.number < pieces.back().start.number + shortest || key.number + shortest > frames) {
      continue;
    }
    pieces.back().end = key.number;
    pieces.push_back({key, frames});
  }
  for (Piece& piece : pieces) {
    const auto place = [&](size_t number) {
      return std::round(rate * static_cast<double>(number));
    };
    piece.rate = (place(piece.end) - place(piece.start.number)) /
                 static_cast<double>(piece.end - piece.start.number);
  }
  return pieces;
}

StretchResult read_stretch(const FramesJob& job, const Stream& stream, std::span<Piece> pieces,
                           Decoding decoding, const std::function<void(size_t)>& passed,
                           const Stop& stop) {
  const size_t first = pieces.front().start.number;
  if (first > 0) decoding.from = pieces.front().start;
  if (pieces.back().end < stream.timestamps.size()) decoding.until = pieces.back().end;
  const bool is_part = decoding.from || decoding.until;
  for (Piece& piece : pieces) piece.list = {};

  FrameWriter writer(job.folder, decoding.threads);
  Shortlister lister(pieces[0].rate, [&](size_t n, RawFrame& frame) { writer.start(n, frame); });
  StretchResult result{.end = first};
  const PixelLayout* layout = nullptr;
  const auto take = [&](RawFrame& frame) {
    const FrameFormat& format = frame.format;
    // ffmpeg would go on without the card.
    if (decoding.cuda_card && !format.layout->is_paired) throw ProgramFailed("ffmpeg declined it");
    // Only the frames can be trusted to say so.
    if (format.is_interlaced && !decoding.deinterlaces) throw Obstacle(Obstacle::interlacing);
    // ffmpeg keeps sending the first.
    if (layout != nullptr && layout != format.layout) throw Obstacle(Obstacle::new_layout);
    const size_t number = number_of(format, stream, result.end);
    if (is_part && (number >= pieces.back().end || stream.timestamps[number] != format.timestamp ||
                    (decoding.from && layout == nullptr && number != first))) {
      throw Obstacle(Obstacle::bad_split);
    }
    layout = format.layout;
    for (; pieces.size() > 1 && number >= pieces[0].end; pieces = pieces.subspan(1)) {
      pieces[0].list = lister.finish(pieces[1].rate);
    }
    lister.add(number, frame);
    passed(number + 1 - result.end);
    result.end = number + 1;
  };
  result.complaint = decode(job, stream, decoding, take, stop);
  pieces[0].list = lister.finish(0);
  writer.wait();
  // Only a reading from the start can tell damage from a keyframe that does not stand alone.
  if (is_part && (!result.complaint.empty() || pieces.size() > 1 || layout == nullptr)) {
    throw Obstacle(Obstacle::bad_split);
  }
  return result;
}

void write_frame(const fs::path& path, const Photo& photo, bool has_full_chroma) {
  constexpr int kQuality = 95;
  write_file(path, encode_jpeg(photo, {.quality = kQuality, .full_chroma = has_full_chroma}));
}

}  // namespace splat::capture

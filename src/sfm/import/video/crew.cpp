#include "sfm/import/video/crew.h"

#include <algorithm>

#include "math/vec.h"

namespace splat::capture {
namespace {

bool suits_nvdec(const Stream& stream) {
  // Their standards fix every bit of a frame, so it does not matter who decodes it.
  const bool is_exact = stream.codec == "h264" || stream.codec == "hevc" || stream.codec == "vp9";
  return is_exact && (stream.layout == "yuv420p" || stream.layout == "yuvj420p" ||
                      stream.layout == "yuv420p10le");
}

// Roughly, on one core. The bits of a phone's video take longer than its pixels.
double decoding_seconds(const Stream& stream) {
  return 3e-9 * stream.size.width * stream.size.height * static_cast<double>(stream.frames) +
         1.25e-7 * static_cast<double>(stream.bytes);
}

}  // namespace

Crew crew_for(const Stream& stream, size_t pieces, const Means& means) {
  constexpr double kBytesPerPixel = 100;  // That a process holds.
  constexpr double kStretchSeconds = 5;
  constexpr int kMostThreads = 16;  // That ffmpeg's decoders can use.
  // Starting CUDA in several processes takes most of this, so less is left to the cores.
  constexpr double kSecondsWorthCard = 1.5;
  constexpr int kMostOnCard = 7;
  constexpr int kCoresLikeCard = 3;  // As fast as one process on it.
  const int threads = means.threads;
  const double seconds = decoding_seconds(stream);
  const double room = static_cast<double>(means.free_bytes) / 2 / kBytesPerPixel /
                      stream.size.width / stream.size.height;
  const int most = static_cast<int>(std::clamp(room, 1.0, static_cast<double>(pieces)));
  Crew crew;
  const int cores_worth = threads / kCoresLikeCard;  // In processes on the card.
  if (means.cuda_card && most > cores_worth && suits_nvdec(stream) &&
      seconds / threads > kSecondsWorthCard) {
    crew.card = means.cuda_card();
  }
  if (crew.card) crew.on_card = std::min(kMostOnCard, most - std::min(cores_worth, 1));
  crew.on_cores = std::min(std::max(threads - divide_up(crew.on_card, 2), 1), most - crew.on_card);
  // Twice their share, so that cores which fall idle help with the longer stretches.
  crew.threads_each = std::min({2 * threads / std::max(crew.on_cores, 1), threads, kMostThreads});
  const int processes = crew.on_cores + crew.on_card;
  const auto rounds = static_cast<size_t>(seconds / kStretchSeconds / processes) + 1;
  crew.stretches = processes == 1 ? 1 : std::min(pieces, processes * rounds);
  return crew;
}

}  // namespace splat::capture

#include "sfm/import/video/reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

#include "base/system.h"
#include "base/threads.h"
#include "sfm/import/video/crew.h"

namespace splat::capture {
namespace {

// What to do again, after an obstacle.
struct Approach {
  Decoding decoding;
  bool may_split = true;
};

// Of about equal length.
std::vector<std::span<Piece>> stretches_of(std::span<Piece> pieces, size_t count) {
  std::vector<std::span<Piece>> stretches;
  for (; count > 0; --count) {
    const size_t start = pieces.front().start.number;
    const size_t end = start + (pieces.back().end - start) / count;
    size_t taken = 1;
    while (pieces.size() - taken >= count &&
           pieces[taken].start.number + pieces[taken].end <= 2 * end) {
      ++taken;
    }
    stretches.push_back(pieces.first(taken));
    pieces = pieces.subspan(taken);
  }
  return stretches;
}

// One try at the whole video.
class Pass {
 public:
  Pass(const FramesJob& job, const Stream& stream, const Approach& approach, const Hooks& hooks)
      : job_(job),
        stream_(stream),
        hooks_(hooks),
        decoding_(approach.decoding),
        pieces_(pieces_of(stream)),
        crew_(crew_for(stream, approach.may_split ? pieces_.size() : 1,
                       {thread_count(), platform::free_memory_bytes(),
                        approach.may_split ? job.cuda_card : nullptr})),
        stretches_(stretches_of(pieces_, crew_.stretches)),
        results_(stretches_.size()),
        refusals_(crew_.on_card) {
    // Encoders spend the fewest bits on such frames, so a span that has others loses little. In
    // HEVC, frames with that mark may still be needed by a higher temporal layer.
    constexpr double kHighestRate = 0.2;
    decoding_.skips_unreferenced =
        stream.codec == "h264" && !stream.timestamps.empty() &&
        frames_wanted(stream.seconds) <= kHighestRate * static_cast<double>(stream.frames);
    decoding_.threads = crew_.threads_each;
  }

  Reading read() {
    std::vector<std::future<void>> workers;
    try {
      for (int i = 0; i < crew_.on_card + crew_.on_cores; ++i) {
        workers.push_back(std::async(std::launch::async, &Pass::work, this, i));
      }
      for (const std::future<void>& worker : workers) {
        while (worker.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
          const double done =
              static_cast<double>(passed_) / static_cast<double>(pieces_.back().end);
          hooks_.progress(std::min(done, 1.0), "decoding the video");
        }
      }
    } catch (...) {
      is_over_ = true;
      throw;
    }
    for (std::future<void>& worker : workers) worker.get();
    report_decoders();
    Reading reading{.frames = results_.back().end, .complaint = results_.back().complaint};
    if (reading.complaint.empty()) {
      reading.frames = std::max(reading.frames, stream_.timestamps.size());
    }
    for (Piece& piece : pieces_) reading.lists.push_back(std::move(piece.list));
    return reading;
  }

 private:
  // The first to fail stops the others, and is the only one to throw.
  void work(int worker) {
    try {
      for (size_t i = worker; i < stretches_.size(); i = next_++) {
        const bool has_card = worker < crew_.on_card && refusals_[worker].empty();
        if (!has_card || !read_on_card(i, refusals_[worker])) read_one(i, decoding_);
      }
    } catch (...) {
      if (!is_over_.exchange(true)) throw;
    }
  }

  void read_one(size_t stretch, const Decoding& decoding) {
    results_[stretch] = read_stretch(
        job_, stream_, stretches_[stretch], decoding, [&](size_t frames) { passed_ += frames; },
        [&] { return is_over_ || (hooks_.stop && hooks_.stop()); });
  }

  bool read_on_card(size_t stretch, std::string& refusal) {
    Decoding decoding = decoding_;
    decoding.cuda_card = crew_.card;
    decoding.threads = 3;  // To keep the card busy while a frame is copied.
    try {
      read_one(stretch, decoding);
      on_card_ += stretches_[stretch].back().end - stretches_[stretch].front().start.number;
    } catch (const ProgramFailed& failure) {
      refusal = failure.what();
    }
    return refusal.empty();
  }

  void report_decoders() const {
    const auto refusal = std::ranges::max_element(refusals_);
    if (refusal != refusals_.end() && !refusal->empty()) {
      hooks_.note(
          fmt::format("The CPU decoded {} in place of NVDEC: {}", job_.given.string(), *refusal));
    } else if (on_card_ > 0) {
      hooks_.note(fmt::format("NVDEC decoded {}% of {}.", 100 * on_card_ / pieces_.back().end,
                              job_.given.string()));
    }
  }

  const FramesJob& job_;
  const Stream& stream_;
  const Hooks& hooks_;
  Decoding decoding_;
  std::vector<Piece> pieces_;
  Crew crew_;
  std::vector<std::span<Piece>> stretches_;
  std::vector<StretchResult> results_;
  std::vector<std::string> refusals_;  // For each process on the card, why it gave that up.
  std::atomic<size_t> next_ = crew_.on_card + crew_.on_cores;
  std::atomic<size_t> passed_ = 0;  // In frames, as is the next.
  std::atomic<size_t> on_card_ = 0;
  std::atomic<bool> is_over_ = false;
};

}  // namespace

Reading read_video(const FramesJob& job, Stream stream, const Hooks& hooks) {
  for (Approach approach;; approach.may_split = false) {
    try {
      return Pass(job, stream, approach, hooks).read();
    } catch (const Obstacle& obstacle) {
      if (obstacle.kind == Obstacle::new_layout) approach.decoding.has_one_layout = true;
      if (obstacle.kind == Obstacle::interlacing) {
        // The filter looks at the frames on either side, and changes their timestamps.
        approach.decoding.deinterlaces = true;
        stream.timestamps.clear();
        stream.keyframes.clear();
      }
    } catch (const ProgramFailed&) {
      // ffmpeg gives up on a stretch that is mostly damage, though it may not on the whole.
      if (!approach.may_split) throw;
    }
  }
}

}  // namespace splat::capture

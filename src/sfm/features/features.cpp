#include "sfm/features/features.h"

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <thread>

#include "base/parallel.h"
#include "base/threads.h"
#include "sfm/features/cpu/extractor.h"
#include "sfm/features/cuda/lane.h"

namespace splat::sfm {
namespace {

// While one lane waits for its copies, the others keep the card busy. Each takes up to 350 MB.
constexpr size_t kCardLanes = 4;
constexpr size_t kMostReadAhead = size_t{512} << 20;  // Bytes, while the card starts.

// The pictures, as the threads share them out.
class Pile {
 public:
  Pile(size_t pictures, const Tick& tick) : features_(pictures), tick_(tick) {}

  // Runs `work(worker)` on every thread. Once one has failed, the others are given no more.
  std::vector<Features> work_off(const std::function<void(size_t)>& work) {
    const auto guarded = [&](size_t worker) {
      try {
        work(worker);
      } catch (...) {
        next_ = features_.size();
        throw;
      }
    };
    parallel_each(thread_count(), 1, guarded, Subnormals::flushed);
    return std::move(features_);
  }
  std::optional<size_t> take() {
    const size_t picture = next_++;
    return picture < features_.size() ? std::optional(picture) : std::nullopt;
  }
  void hand_in(size_t picture, Features features) {
    features_[picture] = std::move(features);
    ++done_;
    tick();
  }
  void tick() const {
    if (!tick_ || std::this_thread::get_id() != caller_) return;
    tick_(static_cast<double>(done_) / static_cast<double>(features_.size()));
  }

 private:
  std::vector<Features> features_;
  const Tick& tick_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> done_ = 0;
};

std::vector<Features> find_on_cpu(Pile& pile, const ReadPicture& read, size_t count) {
  return pile.work_off([&](size_t /*worker*/) {
    sift::Extractor extractor;
    while (const auto picture = pile.take()) {
      pile.hand_in(*picture, extractor.extract(read(*picture), count));
    }
  });
}

std::vector<Features> find_on_card(Pile& pile, const ReadPicture& read, size_t count, int card) {
  using namespace std::chrono_literals;
  std::vector<std::unique_ptr<sift::Lane>> lanes(std::min<size_t>(kCardLanes, thread_count()));
  std::array<std::mutex, kCardLanes> turns;
  const std::shared_future<void> started = std::async(std::launch::async, [&] {
    for (auto& lane : lanes) lane = sift::make_lane(card, sift::patch_weights());
  });
  std::atomic<size_t> bytes_ahead = 0;

  return pile.work_off([&](size_t worker) {
    std::deque<std::pair<size_t, Photo>> waiting;
    const auto read_next = [&] {
      const auto picture = pile.take();
      if (picture) waiting.emplace_back(*picture, read(*picture));
      return picture.has_value();
    };
    while (started.wait_for(0s) != std::future_status::ready) {
      if (bytes_ahead < kMostReadAhead && read_next()) {
        bytes_ahead += waiting.back().second.pixels.size() * sizeof(Rgba8);
      } else {
        started.wait_for(50ms);
      }
      pile.tick();
    }
    started.get();

    std::vector<sift::Feature> room(count);
    for (; !waiting.empty() || read_next(); waiting.pop_front()) {
      const auto& [picture, photo] = waiting.front();
      const sift::Blurs blurs = sift::level_blurs(sift::layout_of(photo).doubled());
      std::unique_lock turn(turns[worker % lanes.size()]);
      const auto found = lanes[worker % lanes.size()]->extract(photo, blurs, room);
      turn.unlock();
      pile.hand_in(picture, sift::finished(found));
    }
  });
}

}  // namespace

std::vector<Features> find_features(size_t pictures, const ReadPicture& read,
                                    const FeatureOptions& options, std::optional<int> card,
                                    const Tick& tick) {
  if (pictures == 0) return {};
  Pile pile(pictures, tick);
  const size_t count = std::min(options.count, kMostFeatures);
  return card ? find_on_card(pile, read, count, *card) : find_on_cpu(pile, read, count);
}

}  // namespace splat::sfm

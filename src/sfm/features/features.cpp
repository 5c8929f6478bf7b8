#include "sfm/features/features.h"

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>

#include "sfm/features/cpu/extractor.h"
#include "sfm/features/cuda/lane.h"
#include "sfm/pile.h"

namespace splat::sfm {
namespace {

// While one lane waits for its copies, the others keep the card busy. Each takes up to 350 MB.
constexpr size_t kCardLanes = 4;
constexpr size_t kMostReadAhead = size_t{512} << 20;  // Bytes, while the card starts.

size_t count_of(const FeatureOptions& options) { return std::min(options.count, kMostFeatures); }

void find_on_cpu(Pile& pile, const ReadPicture& read, size_t count, std::span<Features> features) {
  pile.work_off([&](size_t /*worker*/) {
    sift::Extractor extractor;
    while (const auto picture = pile.take()) {
      features[*picture] = extractor.extract(read(*picture), count);
      pile.hand_in();
    }
  });
}

void find_on_card(int card, Pile& pile, const ReadPicture& read, const FeatureOptions& options,
                  std::span<Features> features) {
  using namespace std::chrono_literals;
  std::vector<std::unique_ptr<sift::Lane>> lanes;
  const size_t most_lanes = std::min<size_t>(kCardLanes, thread_count());
  std::array<std::mutex, kCardLanes> turns;
  const std::shared_future<void> started = std::async(std::launch::async, [&] {
    lanes = sift::make_lanes(card, sift::patch_weights(), most_lanes, least_card_bytes(options),
                             options.memory.card);
  });
  const size_t most_ahead =
      options.memory.photos > 0 ? std::min(options.memory.photos, kMostReadAhead) : kMostReadAhead;
  std::atomic<size_t> bytes_ahead = 0;

  pile.work_off([&](size_t worker) {
    std::deque<std::pair<size_t, Photo>> waiting;
    const auto read_next = [&] {
      const auto picture = pile.take();
      if (picture) waiting.emplace_back(*picture, read(*picture));
      return picture.has_value();
    };
    while (started.wait_for(0s) != std::future_status::ready) {
      if (bytes_ahead < most_ahead && read_next()) {
        bytes_ahead += waiting.back().second.pixels.size() * sizeof(Rgba8);
      } else {
        started.wait_for(50ms);
      }
      pile.tick();
    }
    started.get();

    std::vector<sift::Feature> room(count_of(options));
    for (; !waiting.empty() || read_next(); waiting.pop_front()) {
      const auto& [picture, photo] = waiting.front();
      const sift::Blurs blurs = sift::level_blurs(sift::layout_of(photo).doubled());
      std::unique_lock turn(turns[worker % lanes.size()]);
      const auto found = lanes[worker % lanes.size()]->extract(photo, blurs, room);
      turn.unlock();
      features[picture] = sift::finished(found);
      pile.hand_in();
    }
  });
}

}  // namespace

size_t least_card_bytes(const FeatureOptions& options) {
  size_t bytes = 0;
  for (const auto [width, height] : options.sizes) {
    bytes = std::max(bytes, sift::lane_bytes({width, height}, count_of(options)));
  }
  return bytes;
}

std::vector<Features> find_features(size_t pictures, const ReadPicture& read,
                                    const FeatureOptions& options, std::optional<int> card,
                                    const Tick& tick) {
  if (pictures == 0) return {};
  Pile pile(pictures, tick);
  std::vector<Features> features(pictures);
  if (card) {
    find_on_card(*card, pile, read, options, features);
  } else {
    find_on_cpu(pile, read, count_of(options), features);
  }
  return features;
}

}  // namespace splat::sfm

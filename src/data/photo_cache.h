// The memory for a dataset's decoded photos. Steps visit the views in shuffled epochs, where the
// photo that was used longest ago is the likeliest to come next. So nothing is ever evicted: a
// fixed set of photos is kept, and the others pass through a few slots, ahead of their use.
#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "data/dataset.h"

namespace splat {

// Gives the same pixels each time, on any thread, or throws.
using Decoder = std::shared_ptr<const std::function<Pixels()>>;

class PhotoCache {
 public:
  struct Sizes {
    size_t limit = 0;  // For all that is kept and all the slots. There is one slot at least.
    size_t all = 0;    // Of every photo.
    size_t slot = 0;   // The most that decoding one of them takes.
  };

  // It decodes on no more threads than a loop started here would take.
  explicit PhotoCache(Sizes bytes);
  PhotoCache(const PhotoCache&) = delete;
  PhotoCache& operator=(const PhotoCache&) = delete;
  ~PhotoCache();

  // How many photos may be decoded, and not kept, at one time.
  [[nodiscard]] int slots() const { return slots_; }

  // Sets room aside for something that is kept. False if there is none.
  bool reserve(size_t bytes);
  void release(size_t bytes);

  // Hints decide only when pixels are decoded. They may be wrong, or missing.
  void expect(Decoder decoder);
  Pixels take(const Decoder& decoder);

 private:
  struct Hint {
    Decoder decoder;
    std::future<Pixels> pixels;  // From when decoding starts until they are taken.
    bool is_taken = false;
  };

  template <class Predicate>
  Hint* find_in_slots(Predicate matches);
  Hint* next_to_decode();
  void skip_stale_hints(bool was_in_slot);
  void decode_ahead();

  int slots_;
  int helper_count_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  size_t room_;
  std::deque<Hint> hints_;  // The first of them that are not yet taken have the slots.
  std::array<const void*, 4> last_taken_{};
  bool is_closing_ = false;
  std::vector<std::thread> helpers_;  // Started by the first hint.
};

}  // namespace splat

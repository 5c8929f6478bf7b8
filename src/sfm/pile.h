// Work that the threads share out while the caller ticks.
#pragma once

#include <atomic>
#include <thread>

#include "base/parallel.h"
#include "base/threads.h"
#include "sfm/types.h"

namespace splat::sfm {

// Items are taken one at a time, so the thread that made the pile has work until the end.
class Pile {
 public:
  Pile(size_t items, Tick tick) : items_(items), tick_(std::move(tick)) {}

  // Runs `work(worker)` on every thread. Once one has failed, the others are given no more.
  void work_off(const std::function<void(size_t)>& work) {
    const auto guarded = [&](size_t worker) {
      try {
        work(worker);
      } catch (...) {
        next_ = items_;
        throw;
      }
    };
    tick();
    parallel_each(thread_count(), 1, guarded, Subnormals::flushed);
  }
  std::optional<size_t> take() {
    const size_t item = next_++;
    return item < items_ ? std::optional(item) : std::nullopt;
  }
  void hand_in() {
    ++done_;
    tick();
  }
  void tick() const {
    if (tick_ && items_ > 0 && std::this_thread::get_id() == caller_)
      tick_(static_cast<double>(done_) / static_cast<double>(items_));
  }

 private:
  size_t items_;
  Tick tick_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> done_ = 0;
};

// The tick of a part of a stage, which takes it from one share to another.
inline Tick part_of(const Tick& tick, double from, double to) {
  if (!tick) return {};
  return [=](double done) { tick(from + (to - from) * done); };
}

}  // namespace splat::sfm

#include "base/awake_clock.h"

#include "base/clock.h"

namespace splat {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks{40};
// More than a busy machine or a container's CPU limit keeps a thread waiting.
constexpr double kShortestSleep = 0.3;

}  // namespace

AwakeClock::AwakeClock()
    : looked_at_(monotonic_seconds()), watcher_([this] {
        std::unique_lock lock(mutex_);
        while (!wake_.wait_for(lock, kBetweenLooks, [this] { return ending_; })) look();
      }) {}

AwakeClock::~AwakeClock() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  wake_.notify_one();
  watcher_.join();
}

double AwakeClock::seconds() const {
  const std::scoped_lock lock(mutex_);
  return look();
}

double AwakeClock::look() const {
  const double now = monotonic_seconds();
  if (now - looked_at_ < kShortestSleep) seconds_ += now - looked_at_;
  looked_at_ = now;
  return seconds_;
}

}  // namespace splat

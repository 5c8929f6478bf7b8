#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

namespace splat {

// A clock that stands still while the process does: after Ctrl-Z or SIGSTOP, or when a scheduler
// suspends the job. No signal tells of all these, so a thread looks at the time often, and a long
// gap between two looks is left out.
class AwakeClock {
 public:
  AwakeClock();
  AwakeClock(const AwakeClock&) = delete;
  AwakeClock& operator=(const AwakeClock&) = delete;
  ~AwakeClock();

  // Since construction.
  [[nodiscard]] double seconds() const;

 private:
  double look() const;

  mutable std::mutex mutex_;
  mutable double looked_at_;
  mutable double seconds_ = 0;
  bool ending_ = false;
  std::condition_variable wake_;
  std::thread watcher_;
};

}  // namespace splat

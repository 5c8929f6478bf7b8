// Lends the engine's one thread to the server's many.
#pragma once

#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <utility>
#include <vector>

#include "raster/engine.h"
#include "viewer/http.h"

namespace splat::viewer {

class EngineQueue {
 public:
  // Waits until serve() has called `work`, and gives what that returned or threw.
  template <class Work>
  auto run(const Work& work) {
    std::packaged_task<std::invoke_result_t<Work, Engine&>(Engine&)> task(work);
    auto result = task.get_future();
    {
      const std::scoped_lock lock(mutex_);
      if (!closed_) jobs_.emplace_back(std::move(task));
      task = {};
    }
    arrived_.notify_one();
    try {
      return result.get();
    } catch (const std::future_error&) {
      throw Refusal(503, "splat is stopping.");
    }
  }

  // Runs the jobs that are waiting, but none that arrive meanwhile. False if none came in time.
  bool serve(Engine& engine, std::chrono::milliseconds patience = {}) {
    std::unique_lock lock(mutex_);
    if (patience.count() > 0) arrived_.wait_for(lock, patience, [&] { return !jobs_.empty(); });
    auto jobs = std::exchange(jobs_, {});
    lock.unlock();
    for (auto& job : jobs) job(engine);
    return !jobs.empty();
  }

  // Refuses the jobs that are waiting, and all later ones.
  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    jobs_.clear();
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<std::packaged_task<void(Engine&)>> jobs_;
  bool closed_ = false;
};

// How long an idle engine waits for a job before it looks for Ctrl-C.
inline constexpr std::chrono::milliseconds kPatience{50};

}  // namespace splat::viewer

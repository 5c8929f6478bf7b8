// Stands between a job and the callbacks of whoever called the API.
#pragma once

#include <atomic>
#include <exception>
#include <thread>

#include "base/threads.h"
#include "run/observer.h"
#include "splat/v1.h"

namespace splat::v1 {

class Caller final : public Observer {
 public:
  explicit Caller(const Options& options);

  void say(Level level, const std::string& text) override;
  bool stop() override;
  void becomes_stoppable() override { is_stoppable_ = true; }
  void serving(const std::string& url) const;

  // What `callback` throws stops the job as an interrupt would, and is thrown again by `run`.
  void guard(const std::function<void()>& callback);
  [[nodiscard]] bool has_thrown() const { return is_stopping_; }

  template <class Work>
  auto run(int threads, const Work& work) {
    try {
      auto result = with_threads(threads, work);
      if (!thrown_) return result;
    } catch (const Error&) {
      if (!thrown_) throw;
    }
    std::rethrow_exception(thrown_);
  }

 private:
  Options options_;
  std::thread::id thread_ = std::this_thread::get_id();
  std::exception_ptr thrown_;
  bool is_stoppable_ = false;
  std::atomic<bool> is_stopping_ = false;
};

}  // namespace splat::v1

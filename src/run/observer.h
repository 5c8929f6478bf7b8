// How a job tells of its work, and learns that it is to stop. No job prints or catches a signal.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "splat/jobs.h"

namespace splat {

using v1::Report;

// One for each job. Only `show` and `stop` may be called from other threads than the job's own.
class Observer {
 public:
  enum class Level : uint8_t {
    note,
    notice,  // Of a choice that the user may not expect, such as training on the CPU.
    warning,
  };

  virtual ~Observer() = default;

  virtual void say(Level level, const std::string& text) = 0;
  // Progress within a stage.
  virtual void show(double /*fraction*/, std::string_view /*text*/) {}
  // From now on the job has work to keep or programs to end, and asks `stop` often.
  virtual void becomes_stoppable() {}
  virtual bool stop() = 0;

  void note(const std::string& text) { say(Level::note, text); }
  void notice(const std::string& text) { say(Level::notice, text); }
  void warn(const std::string& text);
  void warn_all(std::span<const std::string> warnings);
  // For work that leaves nothing to keep. Throws if it is to stop.
  void check();

  [[nodiscard]] double seconds() const { return monotonic_seconds() - began_; }
  // A JSON object whose `warnings` now has every one so far.
  [[nodiscard]] std::string with_warnings(const std::string& json) const;
  [[nodiscard]] Report report(std::string text, const std::string& json, bool passed = true) const {
    return {std::move(text), with_warnings(json), passed};
  }

 private:
  double began_ = monotonic_seconds();
  std::vector<std::string> warnings_;
};

}  // namespace splat

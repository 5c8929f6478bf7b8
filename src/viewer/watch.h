// A training run as the page sees and steers it.
#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "train/trainer.h"
#include "viewer/engine_queue.h"

namespace splat::viewer {

enum class State : uint8_t { viewing, training, paused, finished };

struct Status {
  State state = State::viewing;
  LogRow latest;
  std::vector<LogRow> log;
  std::optional<double> held_out_psnr;
};

class Watch {
 public:
  Watch(EngineQueue& queue, Status status) : queue_(queue), status_(std::move(status)) {}

  // For the engine's thread. Adds to the hooks, which must then stay where they are.
  void attach(TrainHooks& hooks);
  // What came of the `save` hook, for the user; empty if it worked.
  void saved(const std::string& failure) { save_failure_ = failure; }
  void finish(const TrainReport& report, const std::optional<Scores>& scores);

  // For the server's threads. Without the first `from` rows of the log.
  [[nodiscard]] Status status(size_t from) const;
  // Each returns once it is done, and throws Refusal if nothing is training.
  void pause(bool paused);
  uint64_t save();  // Gives the step.

 private:
  void record(const LogRow& row);
  void require_training() const;

  EngineQueue& queue_;
  mutable std::mutex mutex_;
  Status status_;  // Only the engine's thread writes it, or touches the rest.
  bool save_wanted_ = false;
  uint64_t saved_step_ = 0;
  std::string save_failure_;
};

}  // namespace splat::viewer

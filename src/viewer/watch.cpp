#include "viewer/watch.h"

#include "base/clock.h"

namespace splat::viewer {
namespace {

// A frame waits for the end of a chunk of steps, and each chunk leaves the device idle for a
// moment.
constexpr double kWatchedChunkSeconds = 0.015;
constexpr double kWatchedSeconds = 1;  // After the last request.
constexpr double kLogRows = 250;

}  // namespace

void Watch::attach(TrainHooks& hooks) {
  hooks.progress = [this, before = hooks.progress](const LogRow& row) {
    if (before) before(row);
    record(row);
  };
  hooks.save_now = [this] {
    if (save_wanted_) saved_step_ = status_.latest.step;
    return std::exchange(save_wanted_, false);
  };
  hooks.between = [this, &hooks, usual = hooks.chunk_seconds,
                   watched_until = 0.0](Engine& engine) mutable {
    const bool served = queue_.serve(engine);
    const double began = monotonic_seconds();
    if (served) watched_until = began + kWatchedSeconds;
    hooks.chunk_seconds = began < watched_until ? kWatchedChunkSeconds : usual;
    while (status_.state == State::paused && !save_wanted_ && !(hooks.stop && hooks.stop())) {
      queue_.serve(engine, kPatience);
    }
    return monotonic_seconds() - began;
  };
}

void Watch::record(const LogRow& row) {
  const std::scoped_lock lock(mutex_);
  std::vector<LogRow>& log = status_.log;
  if (log.empty() ||
      std::floor(kLogRows * row.progress) > std::floor(kLogRows * log.back().progress)) {
    log.push_back(row);
  }
  status_.latest = row;
}

void Watch::finish(const TrainReport& report, const std::optional<Scores>& scores) {
  const std::scoped_lock lock(mutex_);
  status_.state = State::finished;
  status_.latest = {report.steps, report.splats, 1, report.train_seconds};
  if (scores) status_.held_out_psnr = scores->psnr;
}

Status Watch::status(size_t from) const {
  const std::scoped_lock lock(mutex_);
  const auto rows = std::span(status_.log).subspan(lesser(from, status_.log.size()));
  return {status_.state, status_.latest, {rows.begin(), rows.end()}, status_.held_out_psnr};
}

void Watch::require_training() const {
  if (status_.state != State::training && status_.state != State::paused) {
    throw Refusal(409, "Nothing is training.");
  }
}

void Watch::pause(bool paused) {
  queue_.run([&](Engine& /*engine*/) {
    require_training();
    const std::scoped_lock lock(mutex_);
    status_.state = paused ? State::paused : State::training;
  });
}

uint64_t Watch::save() {
  queue_.run([&](Engine& /*engine*/) {
    require_training();
    save_wanted_ = true;
  });
  // The trainer saves before it serves another job.
  return queue_.run([&](Engine& /*engine*/) {
    if (!save_failure_.empty()) throw Error(save_failure_);
    return saved_step_;
  });
}

}  // namespace splat::viewer

#include "viewer/streamer.h"

namespace splat::viewer {
namespace {

constexpr std::chrono::seconds kRetryInterval{2};

}  // namespace

Streamer::Streamer(Streaming streaming, EngineQueue& queue)
    : source_(std::move(streaming.source)),
      budget_(streaming.budget),
      queue_(queue),
      coarsest_(source_->read_coarsest()),
      parts_(coarsest_),
      shown_(parts_.size()),
      wanted_(shown_) {
  streaming.engine.set_splats(joined(parts_));
  thread_ = std::thread([this] { follow(); });
}

Streamer::~Streamer() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Streamer::aim(const Camera& camera) {
  std::vector<size_t> steps = choose_steps(source_->leaves(), shown_, camera, budget_);
  if (steps == wanted_) return;
  wanted_ = std::move(steps);
  failure_.clear();
  changed_.notify_all();
}

Streamer::Progress Streamer::look(const Camera& camera) {
  const std::unique_lock steering(steering_, std::try_to_lock);
  const std::scoped_lock lock(mutex_);
  if (steering) aim(camera);
  Progress progress{0, !steering || is_reading_ || wanted_ != shown_, failure_};
  for (size_t leaf = 0; leaf < shown_.size(); ++leaf)
    progress.splats += source_->leaves()[leaf].steps[shown_[leaf]].count;
  return progress;
}

std::unique_lock<std::mutex> Streamer::settle(const Camera& camera) {
  std::unique_lock steering(steering_);
  std::unique_lock lock(mutex_);
  aim(camera);
  changed_.wait(lock, [&] { return !failure_.empty() || (!is_reading_ && wanted_ == shown_); });
  if (!failure_.empty()) throw Refusal(500, failure_);
  return steering;
}

void Streamer::follow() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_stopping_ || wanted_ != shown_; });
    if (is_stopping_) return;
    const std::vector<size_t> asked = wanted_;
    std::vector<size_t> steps = asked;
    is_reading_ = true;
    lock.unlock();
    std::string failure = show(steps);
    lock.lock();
    is_reading_ = false;
    shown_ = std::move(steps);
    if (wanted_ == asked) failure_ = std::move(failure);
    changed_.notify_all();
    changed_.wait_for(lock, kRetryInterval, [&] { return is_stopping_ || failure_.empty(); });
  }
}

std::string Streamer::show(std::vector<size_t>& steps) {
  std::string failure;
  try {
    std::vector<LevelSource::Wish> wishes;
    for (size_t leaf = 0; leaf < steps.size(); ++leaf) {
      if (steps[leaf] != shown_[leaf] && steps[leaf] > 0) wishes.push_back({leaf, steps[leaf]});
    }
    std::vector<LevelSource::Answer> answers = source_->read(wishes);
    for (size_t k = 0; k < wishes.size(); ++k) {
      const auto [leaf, step] = wishes[k];
      if (std::optional<Splats>& splats = answers[k].splats) {
        parts_[leaf] = std::move(*splats);
      } else {
        failure = answers[k].failure;
        // A leaf that was to make room must still do so.
        steps[leaf] = step < shown_[leaf] ? 0 : shown_[leaf];
      }
    }
    if (steps == shown_) return failure;
    for (size_t leaf = 0; leaf < steps.size(); ++leaf) {
      if (steps[leaf] == 0) parts_[leaf] = Splats(coarsest_[leaf]);
    }
    upload();
    return failure;
  } catch (const std::exception& error) {
    failure = error.what();
  }
  // Memory ran out, or the viewer is stopping.
  std::ranges::fill(steps, 0);
  try {
    parts_ = std::vector(coarsest_);
    upload();
    return failure;
  } catch (const std::exception& error) {
    return error.what();
  }
}

void Streamer::upload() {
  const Splats splats = joined(parts_);
  queue_.run([&](Engine& engine) { engine.set_splats(splats); });
}

}  // namespace splat::viewer

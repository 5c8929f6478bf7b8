// Keeps in the engine the levels of detail that the camera asks for, within a budget of splats.
#pragma once

#include <memory>
#include <thread>

#include "model/levels.h"
#include "viewer/engine_queue.h"

namespace splat::viewer {

struct Streaming {
  std::unique_ptr<const LevelSource> source;
  size_t budget;  // It must hold the coarsest level.
  Engine& engine;
};

// Any thread may call it. It reads on a thread of its own, so frames go on meanwhile.
class Streamer {
 public:
  struct Progress {
    size_t splats = 0;  // That are shown.
    bool is_refining = false;
    std::string failure{};  // Of a level that is still wanted, and will be tried again.
  };

  // Puts the coarsest level into the engine. The queue must be closed before this is destroyed.
  Streamer(Streaming streaming, EngineQueue& queue);
  Streamer(const Streamer&) = delete;
  Streamer& operator=(const Streamer&) = delete;
  ~Streamer();

  // Starts on the levels for this camera.
  Progress look(const Camera& camera);
  // Waits until they are shown, and they stay so while the lock is held. Throws if one fails.
  [[nodiscard]] std::unique_lock<std::mutex> settle(const Camera& camera);

 private:
  void aim(const Camera& camera);  // With `mutex_` held.
  void follow();
  // Gives a failure, or nothing. `steps` comes back as what is shown.
  std::string show(std::vector<size_t>& steps);
  void upload();

  const std::unique_ptr<const LevelSource> source_;
  const size_t budget_;
  EngineQueue& queue_;
  const std::vector<Splats> coarsest_;
  std::vector<Splats> parts_;  // What each leaf shows. Only the thread touches them.
  std::mutex steering_;
  std::mutex mutex_;  // Guards the rest, of which only the thread writes `shown_`.
  std::condition_variable changed_;
  std::vector<size_t> shown_, wanted_;
  std::string failure_;  // For `wanted_`.
  bool is_reading_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace splat::viewer

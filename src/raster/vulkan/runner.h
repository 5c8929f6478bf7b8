// Runs frames on the device: uploads their plan, submits the steps, and grows what overflows.
#pragma once

#include "raster/engine.h"
#include "raster/vulkan/pipeline.h"

namespace splat::vulkan {

class Runner {
 public:
  struct Job {
    Recipe recipe;
    // If set, it is called before the step of each frame is queued, with the frame's index.
    std::function<void(size_t)> prepare;
    Profile* profile = nullptr;  // To add to.
  };

  Runner(Workspace& workspace, const Store& store, Selection& options);

  std::vector<Outcome> run(std::span<const Frame> frames, const Job& job);

 private:
  // Gives the steps' recordings.
  std::vector<std::shared_ptr<Recording>> submit(const Job& job, size_t first, size_t count);
  std::shared_ptr<Recording> recording_for(const Job& job, size_t position);
  // As far as a buffer can hold them.
  void make_room(size_t pairs);
  void make_room_for_view(size_t pairs);

  Workspace& workspace_;
  const Store& store_;
  Selection& options_;
  size_t pair_capacity_ = 0;
  // For each kind of Work, as last seen. 0 if unknown.
  std::array<double, 3> step_seconds_{};
};

}  // namespace splat::vulkan

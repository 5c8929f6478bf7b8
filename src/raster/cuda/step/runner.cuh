// Runs a list of steps: writes their frames to the device, submits them, and reads the outcomes
// back in one go. A step that overflows the pair buffers is repeated in larger ones.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "camera/camera.h"
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {

class Runner {
 public:
  explicit Runner(Pipeline& pipeline) : pipeline_(pipeline) {}

  // Everything but the photo.
  [[nodiscard]] Frame frame(const Camera& camera, const Objective& objective,
                            const Step& step) const;

  // `submit(first, count)` queues those frames' work, ending each with `finish`. `prepare` may
  // change a frame, given its position in this submission.
  struct Work {
    std::function<void(size_t first, size_t count)> submit;
    std::function<void(Frame&, size_t position)> prepare;
    Limits
        least;  // Grids are sized for pictures this large, so that one recording serves all views.
  };
  std::vector<Outcome> run(Selection& options, std::span<const Frame> frames, const Work& work);

 private:
  struct Staging {
    Control control;
    std::array<Frame, kPlanCapacity> plan;
    std::array<Outcome, kPlanCapacity> outcomes;
  };

  Pipeline& pipeline_;
  Pinned<Staging> staging_ = make_pinned<Staging>(1);
};

}  // namespace splat::cuda

// Masks, exposure and the gradient of the pose. A step that has none launches nothing here.
#pragma once

#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {

// Comparison::forward before the loss, and its backward after it.
void adapt_render(Pipeline& pipeline);
void adapt_gradient(Pipeline& pipeline);
// Between the backward blending and the update.
void sum_pose_gradient(Pipeline& pipeline);

Feedback feedback_of(const Outcome& outcome, const Frame& frame);

}  // namespace splat::cuda

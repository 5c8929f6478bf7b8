// Kernels are launched one by one, and the host runs ahead.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void submit_chained(Pipeline& pipeline, StageCode step, size_t times) {
  launch_at_pace(pipeline, step, times, Pace::free_running);
}

const Registration<SubmissionCode> kSubmissionChained{"submission", "chained", submit_chained};

}  // namespace
}  // namespace splat::cuda

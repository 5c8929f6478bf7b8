// Kernels are launched one by one, and the host runs ahead.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void submit_chained(Pipeline& pipeline, size_t times) {
  launch_at_pace(pipeline, times, Pace::free_running);
}

const Registration<SubmissionCode> kSubmissionChained{"submission", "chained", submit_chained};

}  // namespace
}  // namespace splat::cuda

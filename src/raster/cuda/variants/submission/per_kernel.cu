// The host waits after every kernel.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void submit_per_kernel(Pipeline& pipeline, size_t times) {
  launch_at_pace(pipeline, times, Pace::wait_per_kernel);
}

const Registration<SubmissionCode> kSubmissionPerKernel{"submission", "per_kernel",
                                                        submit_per_kernel};

}  // namespace
}  // namespace splat::cuda

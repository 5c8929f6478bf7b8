// The host waits after forward, backward and the optimiser.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void submit_per_stage(Pipeline& pipeline, size_t times) {
  launch_at_pace(pipeline, times, Pace::wait_per_phase);
}

const Registration<SubmissionCode> kSubmissionPerStage{"submission", "per_stage", submit_per_stage};

}  // namespace
}  // namespace splat::cuda

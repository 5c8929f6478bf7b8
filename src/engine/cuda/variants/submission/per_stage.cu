// The host waits after forward, backward and the optimiser.
#include "engine/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void submit(Pipeline& pipeline, size_t steps) {
  train_at_pace(pipeline, steps, Pace::wait_per_phase);
}

const Registration<SubmissionCode> kVariant{"submission", "per_stage", submit};

}  // namespace
}  // namespace splat::cuda

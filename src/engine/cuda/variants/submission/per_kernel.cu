// The host waits after every kernel.
#include "engine/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void submit(Pipeline& pipeline, size_t steps) {
  train_at_pace(pipeline, steps, Pace::wait_per_kernel);
}

const Registration<SubmissionCode> kVariant{"submission", "per_kernel", submit};

}  // namespace
}  // namespace splat::cuda

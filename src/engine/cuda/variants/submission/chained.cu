// Kernels are launched one by one, and the host runs ahead.
#include "engine/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

void submit(Pipeline& pipeline, size_t steps) {
  train_at_pace(pipeline, steps, Pace::free_running);
}

const Registration<SubmissionCode> kVariant{"submission", "chained", submit};

}  // namespace
}  // namespace splat::cuda

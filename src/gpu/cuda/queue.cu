#include "gpu/cuda/ptx.cuh"
#include "gpu/cuda/queue.cuh"

namespace splat::cuda {
namespace {

__global__ void read_clock(StageClock* clock, int stage) {
  const uint64_t now = clock_nanoseconds();
  if (clock->last != 0) (stage >= 0 ? clock->stages[stage] : clock->idle) += now - clock->last;
  clock->last = now;
}

}  // namespace

void Queue::stamp(std::optional<Stage> ended) {
  if (timed()) submit(read_clock, {1, 1}, clock_, ended ? static_cast<int>(*ended) : -1);
}

void Queue::enter(std::optional<Stage> stage) {
  if (stage == stage_) return;
  stamp(stage_);
  stage_ = stage;
}

void Queue::wait() { fetch(nullptr, nullptr, 0); }

// The time that the GPU spends waiting for the host counts toward no stage.
void Queue::fetch(void* host, const void* device, size_t bytes) {
  if (stage_) stamp(stage_);
  copy(host, device, bytes);
  check(cudaStreamSynchronize(stream()), "running kernels");
  if (stage_) stamp(std::nullopt);
}

void Queue::copy(void* target, const void* source, size_t bytes) const {
  if (bytes > 0)
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream()), "copying");
}

void Queue::zero(void* device, size_t bytes) const {
  if (bytes > 0) check(cudaMemsetAsync(device, 0, bytes, stream()), "clearing a buffer");
}

}  // namespace splat::cuda

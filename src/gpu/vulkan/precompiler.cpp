#include "gpu/vulkan/precompiler.h"

#include <algorithm>

#include "base/threads.h"

namespace splat::vulkan {

Precompiler::Precompiler(Gpu& gpu, std::vector<Kernel> kernels) : kernels_(std::move(kernels)) {
  const auto work = [this, &gpu] {
    for (size_t i = next_++; i < kernels_.size(); i = next_++) gpu.pipeline(kernels_[i]);
  };
  // The caller's thread goes on with its own work.
  workers_.resize(std::min<size_t>(thread_count() - 1, kernels_.size()));
  for (auto& worker : workers_) worker = std::async(std::launch::async, work);
}

}  // namespace splat::vulkan

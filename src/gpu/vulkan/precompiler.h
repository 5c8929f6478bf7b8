// Compiles kernels on other threads before they are needed. A driver that has not cached them takes
// over a second for those of a training, one after another.
#pragma once

#include <atomic>
#include <future>
#include <vector>

#include "gpu/vulkan/gpu.h"

namespace splat::vulkan {

class Precompiler {
 public:
  // It takes them in order. A kernel that fails is left to fail where it is used.
  Precompiler(Gpu& gpu, std::vector<Kernel> kernels);
  Precompiler(const Precompiler&) = delete;
  Precompiler& operator=(const Precompiler&) = delete;
  // Waits only for those that have begun.
  ~Precompiler() { next_ = kernels_.size(); }

 private:
  std::vector<Kernel> kernels_;
  std::atomic<size_t> next_ = 0;
  std::vector<std::future<void>> workers_;  // Last, so that they end first.
};

}  // namespace splat::vulkan

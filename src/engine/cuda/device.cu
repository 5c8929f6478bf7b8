// What the driver says about the first visible card.
#include <dlfcn.h>

#include <array>
#include <fstream>

#include "engine/cuda/cuda_engine.h"
#include "engine/cuda/runtime/memory.cuh"

namespace splat::cuda {
namespace {

__global__ void probe() {}

std::string driver_version() {
  int version = 0;
  cudaDriverGetVersion(&version);
  std::string release;
  std::ifstream("/sys/module/nvidia/version") >> release;
  return (release.empty() ? "" : release + ", ") + "CUDA " + std::to_string(version / 1000) + "." +
         std::to_string(version % 1000 / 10);
}

Device find_device() {
  Device device{.kind = EngineKind::cuda};
  cudaDeviceProp properties{};
  if (const cudaError_t status = cudaGetDeviceProperties(&properties, 0); status != cudaSuccess) {
    cudaGetLastError();
    device.unavailable = std::string("no usable NVIDIA GPU was found (") +
                         cudaGetErrorString(status) +
                         "); check the card and its driver with nvidia-smi";
    return device;
  }
  device.name = properties.name;
  device.driver = driver_version();
  device.memory_bytes = properties.totalGlobalMem;
  cudaFuncAttributes attributes{};
  if (const cudaError_t status = cudaFuncGetAttributes(&attributes, probe); status != cudaSuccess) {
    cudaGetLastError();
    device.unavailable =
        "kernels cannot start on " + device.name + " (" + cudaGetErrorString(status) + ")";
    if (status != cudaErrorMemoryAllocation)
      device.unavailable += "; run ./dev build on this machine";
  }
  return device;
}

}  // namespace

Device describe() {
  static const Device device = find_device();
  return device;
}

int kernel_architecture() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, probe), "starting");
  return attributes.ptxVersion;
}

// NVML comes with the driver, so it is opened at run time.
std::optional<int> other_processes() {
  const Owned<void*, dlclose> nvml(dlopen("libnvidia-ml.so.1", RTLD_NOW));
  std::array<char, 32> bus{};
  if (!nvml || !describe().unavailable.empty() ||
      cudaDeviceGetPCIBusId(bus.data(), bus.size(), 0) != cudaSuccess)
    return std::nullopt;
  const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(nvml.get(), name));
    return function != nullptr ? function(arguments...) : -1;
  };
  constexpr int kListTooShort = 7;
  if (call("nvmlInit_v2") != 0) return std::nullopt;
  void* card = nullptr;
  unsigned processes = 0;
  int status = call("nvmlDeviceGetHandleByPciBusId_v2", bus.data(), &card);
  if (status == 0)
    status = call("nvmlDeviceGetComputeRunningProcesses_v3", card, &processes, nullptr);
  call("nvmlShutdown");
  // This process has a context, so a list without it is one that hides processes.
  if (status != kListTooShort || processes == 0) return std::nullopt;
  return static_cast<int>(processes) - 1;
}

}  // namespace splat::cuda

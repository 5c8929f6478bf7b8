#include <dlfcn.h>

#include <array>
#include <fstream>
#include <map>
#include <mutex>

#include "gpu/cuda/cards.h"
#include "gpu/cuda/memory.cuh"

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

Device find_device(int card) {
  Device device{.kind = EngineKind::cuda};
  cudaDeviceProp properties{};
  if (const cudaError_t status = cudaGetDeviceProperties(&properties, card);
      status != cudaSuccess) {
    cudaGetLastError();
    device.unavailable = std::string("no usable NVIDIA GPU was found (") +
                         cudaGetErrorString(status) +
                         "); check the card and its driver with nvidia-smi";
    return device;
  }
  device.index = card;
  device.name = properties.name;
  device.driver = driver_version();
  device.memory_bytes = properties.totalGlobalMem;
  cudaFuncAttributes attributes{};
  cudaError_t status = cudaSetDevice(card);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, probe);
  if (status != cudaSuccess) {
    cudaGetLastError();
    device.unavailable =
        "kernels cannot start on " + device.name + " (" + cudaGetErrorString(status) + ")";
    if (status != cudaErrorMemoryAllocation)
      device.unavailable += "; run ./dev build on this machine";
  }
  return device;
}

}  // namespace

int card_count() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

Device describe(int card) {
  static std::mutex mutex;
  static std::map<int, Device> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(card)) known.emplace(card, find_device(card));
  return known.at(card);
}

int kernel_architecture() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, probe), "starting");
  return attributes.ptxVersion;
}

// NVML comes with the driver, so it is opened at run time.
std::optional<int> other_processes(int card) {
  const Owned<void*, dlclose> nvml(dlopen("libnvidia-ml.so.1", RTLD_NOW));
  std::array<char, 32> bus{};
  if (!nvml || cudaDeviceGetPCIBusId(bus.data(), bus.size(), card) != cudaSuccess)
    return std::nullopt;
  const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(nvml.get(), name));
    return function != nullptr ? function(arguments...) : -1;
  };
  constexpr int kListTooShort = 7;
  if (call("nvmlInit_v2") != 0) return std::nullopt;
  void* handle = nullptr;
  unsigned processes = 0;
  int status = call("nvmlDeviceGetHandleByPciBusId_v2", bus.data(), &handle);
  if (status == 0)
    status = call("nvmlDeviceGetComputeRunningProcesses_v3", handle, &processes, nullptr);
  call("nvmlShutdown");
  // This process has a context, so a list without it is one that hides processes.
  if (status != kListTooShort || processes == 0) return std::nullopt;
  return static_cast<int>(processes) - 1;
}

}  // namespace splat::cuda

// The part of the CUDA runtime that the engine uses. Work runs at once, unless a graph is
// recording.
#pragma once

#include <cstdlib>
#include <memory>
#include <tuple>
#include <vector>

#include "builtins.h"

enum cudaError_t : uint8_t { cudaSuccess, cudaErrorMemoryAllocation, cudaErrorNotSupported };
enum cudaMemcpyKind : uint8_t { cudaMemcpyHostToDevice, cudaMemcpyDefault };
enum EmulatedFlag : uint8_t {
  cudaStreamNonBlocking,
  cudaEventDisableTiming,
  cudaStreamCaptureModeThreadLocal,
  cudaLaunchAttributeProgrammaticStreamSerialization
};

namespace emulator {

inline constexpr size_t kMemoryBytes = size_t{8} << 30;

// Stands for a graph, and emptily for a stream or an event.
using Work = std::vector<std::function<void()>>;
inline std::unique_ptr<Work> recording;

inline cudaError_t submit(const std::function<void()>& work) {
  if (recording) {
    recording->push_back(work);
  } else {
    work();
  }
  return cudaSuccess;
}

inline cudaError_t outside_recording() {
  if (recording) fail("a graph cannot record an allocation or a wait");
  return cudaSuccess;
}

inline cudaError_t create(Work** handle, const Work& work = {}) {
  *handle = new Work(work);
  return cudaSuccess;
}

inline cudaError_t destroy(Work* handle) {
  delete handle;
  return cudaSuccess;
}

}  // namespace emulator

using cudaStream_t = emulator::Work*;
using cudaEvent_t = emulator::Work*;
using cudaGraph_t = emulator::Work*;
using cudaGraphExec_t = emulator::Work*;

struct cudaLaunchAttribute {
  EmulatedFlag id;
  struct {
    int programmaticStreamSerializationAllowed;
  } val;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};
struct cudaDeviceProp {
  const char* name = "CUDA emulator on the CPU";
  size_t totalGlobalMem = emulator::kMemoryBytes;
};
struct cudaFuncAttributes {
  int ptxVersion = 90;
};

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* launch, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  return emulator::submit(
      [kernel, config = *launch, values = std::tuple<Parameters...>(arguments...)] {
        emulator::run_grid(config.gridDim, config.blockDim, [&] { std::apply(kernel, values); });
      });
}

// New memory is filled with rubbish, so that reading it shows.
inline cudaError_t cudaMalloc(void** data, size_t bytes) {
  if (posix_memalign(data, 256, bytes) != 0) return cudaErrorMemoryAllocation;
  std::memset(*data, 0xcd, bytes);
  return emulator::outside_recording();
}
inline cudaError_t cudaFree(void* data) {
  std::free(data);
  return emulator::outside_recording();
}
inline constexpr auto cudaMallocHost = cudaMalloc;
inline constexpr auto cudaFreeHost = cudaFree;
inline cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = *total = emulator::kMemoryBytes;
  return cudaSuccess;
}
inline cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t) {
  return emulator::submit([=] { std::memset(data, value, bytes); });
}
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                                   cudaStream_t) {
  return emulator::submit([=] { std::memcpy(to, from, bytes); });
}

inline constexpr auto cudaStreamDestroy = emulator::destroy;
inline constexpr auto cudaEventDestroy = emulator::destroy;
inline constexpr auto cudaGraphDestroy = emulator::destroy;
inline constexpr auto cudaGraphExecDestroy = emulator::destroy;
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, EmulatedFlag) {
  return emulator::create(stream);
}
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, EmulatedFlag) {
  return emulator::create(event);
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return emulator::outside_recording(); }
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return emulator::outside_recording(); }
inline cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t) { return cudaSuccess; }

inline cudaError_t cudaStreamBeginCapture(cudaStream_t, EmulatedFlag) {
  emulator::recording = std::make_unique<emulator::Work>();
  return cudaSuccess;
}
inline cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) {
  *graph = emulator::recording.release();
  return cudaSuccess;
}
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph) {
  return emulator::create(runnable, *graph);
}
inline cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t) {
  for (const auto& work : *graph) work();
  return cudaSuccess;
}

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}
inline cudaError_t cudaGetDevice(int*) { return cudaSuccess; }
inline cudaError_t cudaSetDevice(int) { return cudaSuccess; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t) { return "the emulator cannot do that"; }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp*, int) { return cudaSuccess; }
inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, void (*)()) { return cudaSuccess; }
inline cudaError_t cudaDriverGetVersion(int*) { return cudaErrorNotSupported; }
inline cudaError_t cudaDeviceGetPCIBusId(char*, int, int) { return cudaErrorNotSupported; }

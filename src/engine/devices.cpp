#include "engine/devices.h"

#include <fmt/format.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/version.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "engine/cpu/cpu_engine.h"
#include "engine/cuda/cuda_engine.h"
#include "engine/reference/reference_engine.h"

namespace splat {
namespace {

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

// The machine's memory, or a container's share of it.
size_t host_memory_bytes() {
  const size_t installed =
      static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
  std::ifstream limit("/sys/fs/cgroup/memory.max");
  size_t allowed = 0;
  return limit >> allowed ? std::min(installed, allowed) : installed;
}

}  // namespace

Device describe(EngineKind kind) {
  if (kind == EngineKind::cuda) return cuda::describe();
  return {.kind = kind,
          .name = processor_name(),
          .driver = fmt::format("oneTBB {}.{}, {} threads", TBB_VERSION_MAJOR, TBB_VERSION_MINOR,
                                tbb::info::default_concurrency()),
          .memory_bytes = host_memory_bytes()};
}

EngineKind best_engine() {
  return cuda::describe().unavailable.empty() ? EngineKind::cuda : EngineKind::cpu;
}

std::optional<int> other_processes(EngineKind kind) {
  return kind == EngineKind::cuda ? cuda::other_processes() : std::nullopt;
}

std::unique_ptr<Engine> make_engine(const EngineRequest& request) {
  resolve(request.backend, request.kind);
  if (request.kind == EngineKind::cuda) return cuda::make_engine(request);
  return request.kind == EngineKind::cpu ? cpu::make_engine(request)
                                         : reference::make_engine(request);
}

}  // namespace splat

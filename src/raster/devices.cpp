#include "raster/devices.h"

#include <fmt/format.h>
#include <oneapi/tbb/version.h>

#include <algorithm>

#include "base/system.h"
#include "base/threads.h"
#include "gpu/cuda/cards.h"
#include "raster/cpu/executor.h"
#include "raster/vulkan/executor.h"
#include "splat/error.h"

namespace splat {
namespace {

// As `describe`, once a Vulkan device has had its check. One that fails gives way to the next.
Device checked(EngineKind kind, std::optional<int> index) {
  for (;;) {
    Device device = describe(kind, index);
    if (kind != EngineKind::vulkan || !device.unavailable.empty() || vulkan::passes_check(device)) {
      return device;
    }
  }
}

std::unique_ptr<Executor> make_executor(const EngineRequest& request) {
  if (request.kind == EngineKind::cpu) return std::make_unique<cpu::CpuExecutor>(request);
  if (request.kind == EngineKind::reference) return reference::make_executor(request);
  const Device device = checked(request.kind, request.index);
  if (!device.unavailable.empty()) throw Error(device.unavailable);
  return request.kind == EngineKind::cuda ? cuda::make_executor(request)
                                          : vulkan::make_executor(request, device);
}

}  // namespace

std::vector<Device> devices(EngineKind kind) {
  if (kind == EngineKind::vulkan) return vulkan::devices();
  if (kind == EngineKind::cuda) {
    std::vector<Device> cards{cuda::describe(0)};
    for (int card = 1; card < cuda::card_count(); ++card) cards.push_back(cuda::describe(card));
    return cards;
  }
  return {{.kind = kind,
           .name = platform::processor_name(),
           .driver = fmt::format("oneTBB {}.{}, {} threads", TBB_VERSION_MAJOR, TBB_VERSION_MINOR,
                                 thread_count()),
           .memory_bytes = platform::memory_bytes()}};
}

Device describe(EngineKind kind, std::optional<int> index) {
  // Looking at a CUDA card takes some of its memory, so the others are left alone.
  if (kind == EngineKind::cuda && index.value_or(0) < std::max(cuda::card_count(), 1)) {
    return cuda::describe(index.value_or(0));
  }
  const std::vector<Device> all = devices(kind);
  const auto found = std::ranges::find(all, index, &Device::index);
  if (index && found != all.end()) return *found;
  if (!index || !all.front().index) return all.front();
  return {.kind = kind,
          .unavailable =
              fmt::format("there is no device {}; `splat info` lists them", name_of(kind, index))};
}

std::string name_of(EngineKind kind, std::optional<int> index) {
  return index ? fmt::format("{}:{}", name_of(kind), *index) : std::string(name_of(kind));
}

EngineKind best_engine() {
  for (const EngineKind kind : {EngineKind::cuda, EngineKind::vulkan}) {
    if (!describe(kind).emulated && checked(kind, {}).unavailable.empty()) return kind;
  }
  return EngineKind::cpu;
}

std::string why_no_gpu() {
  const Device other = describe(EngineKind::vulkan);
  std::string cause = other.unavailable;
  if (cause.empty()) {
    cause = other.emulated ? "Vulkan has only " + other.name + ", which is software"
                           : other.name + " was busy when it was to be checked";
  }
  return fmt::format("{}. For other GPUs: {}", describe(EngineKind::cuda).unavailable, cause);
}

std::optional<int> other_processes(const Device& device) {
  if (device.kind != EngineKind::cuda || !device.unavailable.empty()) return std::nullopt;
  return cuda::other_processes(*device.index);
}

std::unique_ptr<Engine> make_engine(const EngineRequest& request) {
  resolve(request.backend, request.kind);
  return std::make_unique<Engine>(request.kind, request.backend, make_executor(request));
}

}  // namespace splat

// Finding devices and making engines on them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/device.h"
#include "raster/engine.h"

namespace splat {

// Those of one kind, usable or not, with the default first. With none, one entry says why. This
// starts the driver, which can take a second; any thread may do so ahead of make_engine.
std::vector<Device> devices(EngineKind kind);
// The one with that index, or the default.
Device describe(EngineKind kind, std::optional<int> index = {});
// As `--device` takes it, such as "vulkan:1".
std::string name_of(EngineKind kind, std::optional<int> index);

// CUDA if it is available, else Vulkan on a real GPU that passes its check, else the CPU.
EngineKind best_engine();
// Why that is the CPU, if it is.
std::string why_no_gpu();

// Processes other than this one that are computing on the device, if that can be known.
std::optional<int> other_processes(const Device& device);

struct EngineRequest {
  EngineKind kind = EngineKind::cpu;
  Backend backend;
  size_t max_memory_bytes = 0;  // 0: what the device has free.
  std::optional<int> index;     // See `describe`.
};

// Throws UsageError for options that the engine refuses, before touching the device, and Error if
// the device is unavailable. A Vulkan device is checked against the reference on its first use.
std::unique_ptr<Engine> make_engine(const EngineRequest& request);

namespace reference {
std::unique_ptr<Executor> make_executor(const EngineRequest& request);
}
namespace cuda {
// For a usable card. The request's backend is valid but not resolved: some of `auto` depends on
// the card.
std::unique_ptr<Executor> make_executor(const EngineRequest& request);
}  // namespace cuda

}  // namespace splat

// Finding devices and making engines on them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace splat {

struct Device {
  EngineKind kind;
  std::string name;  // Of the card or processor.
  std::string driver;
  size_t memory_bytes = 0;
  std::string unavailable;  // Why it cannot be used, with the remedy; empty if it can.
};

// Starts the driver, which can take a second; any thread may do so ahead of make_engine.
Device describe(EngineKind kind);

// CUDA if it is available, else the CPU.
EngineKind best_engine();

// Processes other than this one that are computing on the device, if that can be known.
std::optional<int> other_processes(EngineKind kind);

struct EngineRequest {
  EngineKind kind = EngineKind::cpu;
  Backend backend;
  size_t max_memory_bytes = 0;  // 0: what the device has free.
};

// Throws UsageError for options that the engine refuses, before touching the device, and Error if
// the device is unavailable.
std::unique_ptr<Engine> make_engine(const EngineRequest& request);

}  // namespace splat

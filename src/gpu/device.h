#pragma once

#include <optional>
#include <string>

#include "config/options.h"

namespace splat {

struct Device {
  EngineKind kind;
  std::string name;  // Of the card or processor.
  std::string driver;
  size_t memory_bytes = 0;
  std::string unavailable;   // Why it cannot be used, with the remedy; empty if it can.
  std::optional<int> index;  // Among the GPUs of its kind.
  bool emulated = false;     // A GPU's driver that computes on the CPU.
};

}  // namespace splat

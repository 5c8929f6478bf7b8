// The photos' size for a run on the CPU, and what to tell the user about such a run. plan() cuts
// its steps and splats down. None of this depends on the machine's cores or speed.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/settings.h"
#include "data/dataset.h"

namespace splat {

// What `data.downscale = auto` comes to on the CPU, for training views at full size.
int cpu_downscale(const Settings& settings, std::span<const Camera> cameras);

// What to tell the user if the device was on `auto` and came to the CPU.
std::optional<std::string> cpu_fallback_note(const Settings& settings, EngineKind engine);

// A run's settings as they were given, and with nothing left on `auto`.
struct Plan {
  const Settings& asked;
  const Settings& planned;
  std::span<const View> views;
  EngineKind engine;

  // Whether the steps or the budget are fewer than a GPU would take on these views.
  [[nodiscard]] bool is_cut_down() const;
  // Such as "preset fast cut down for the CPU, 625 steps, at most 75000 splats".
  [[nodiscard]] std::string summary() const;
  // That the photos were reduced, and that the run will be long, where that is so.
  [[nodiscard]] std::vector<std::string> notes() const;
};

}  // namespace splat

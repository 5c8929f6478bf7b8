#pragma once

#include <functional>
#include <span>

#include "raster/engine.h"

namespace splat {

struct Tour {
  std::vector<View> views;
  int cuts = 0;  // The stretches that are left out.
};

// Along flight_through() a dataset's cameras, but it cuts past any stretch that leaves the space
// that they saw, or whose view is blocked or empty. The engine holds the splats. `check` is called
// often, and may throw.
Tour tour_of(std::span<const View> stops, int frames, const Splats& splats, Engine& engine,
             const std::function<void()>& check);

}  // namespace splat

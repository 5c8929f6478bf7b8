// The depth maps that a mesh is made of.
#pragma once

#include <functional>

#include "mesh/fusion.h"
#include "raster/engine.h"

namespace splat::mesh {

struct DepthRules {
  int reduction = 1;
  // Nothing is kept where a pixel of the photo is wider than this.
  double widest_pixel = INFINITY;
  // For each of the engine's splats, or empty. They hide what lies behind them, as in the photos.
  std::span<const char> unwanted{};
};

// The engine's median depth from each view. `starting` is told of each batch of them.
std::vector<DepthView> draw_depths(Engine& engine, std::span<const View> views,
                                   const DepthRules& rules,
                                   const std::function<void(size_t)>& starting);

// Takes the surfaces away where a pixel of the photo is wider than that.
void cut_far(DepthView& view, double widest_pixel);

}  // namespace splat::mesh

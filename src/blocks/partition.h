// Cuts a scene into cells, and gives each the photos that show it.
#pragma once

#include <functional>

#include "blocks/plan.h"
#include "raster/engine.h"
#include "scene/world.h"

namespace splat::blocks {

using Place = std::array<double, 2>;  // Along a cell's axes.

// Where on the ground a scene's detail lies, and what each photo shows.
struct Coverage {
  std::array<Vec3d, 2> axes{};
  std::vector<Place> splats;
  std::vector<std::vector<Place>> pixels;  // For each view: a grid of them, less sky and void.
  double depth = 0;                        // That is typical of those.
};

// The engine holds the coarse model. `poll` is called for each view.
Coverage coverage_of(Engine& engine, const Splats& coarse, SkyMark sky,
                     std::span<const Camera> cameras, const World& world,
                     const std::function<void()>& poll);

// By repeated cuts across the longer side, so that each has as many splats and pixels as the
// others. The outer ones have no end.
std::vector<Cell> cut_into(size_t count, const Coverage& coverage);

// See Part. `splats` is the budget of all the blocks.
double margin_for(const Coverage& coverage, size_t splats);

// A view joins each block that takes a fair share of its pixels, margin included, and each that has
// ground which few others show. Throws UsageError if that leaves a block with none.
std::vector<Block> with_views(std::span<const Cell> cells, double margin, const Coverage& coverage);

}  // namespace splat::blocks

// The points and splats that a run starts from.
#pragma once

#include <span>

#include "config/settings.h"
#include "math/random.h"
#include "model/cell.h"
#include "model/splats.h"
#include "train/scouting.h"

namespace splat {

// Starting points for a dataset that has none. Grey, in a cube around the layout's centre. For the
// Blender scenes it is the original method's.
std::vector<Point> points_in_cube(const Layout& layout, size_t count, Random random);

// On the rays of random pixels, with their colours. Where the photos have a transparent background,
// each lies just inside the shape that their outlines allow; otherwise its depth is random. Gives
// at most `count`.
std::vector<Point> points_from_photos(std::span<const View> views, const Layout& layout,
                                      size_t count, Random random);

// The splats that a run starts from: at least one and, but for the sky, within `seeding.share` of
// the budget.
Splats seed_splats(const Dataset& dataset, const Layout& layout, const Scouting& scouting,
                   const Settings& settings, size_t budget, const Cell& cell = {});

}  // namespace splat

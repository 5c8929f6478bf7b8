#pragma once

#include "scene/splats.h"
#include "train/layout.h"
#include "train/settings.h"

namespace splat {

// The splats that a run starts from: at least one, and within `seeding.share` of the budget.
Splats seed_splats(const Dataset& dataset, const Layout& layout, const Settings& settings,
                   size_t budget);

}  // namespace splat

#pragma once

#include <span>

#include "config/settings.h"
#include "model/splats.h"
#include "train/layout.h"
#include "train/sightings.h"

namespace splat {

// The splats that a run starts from: at least one and, but for the sky, within `seeding.share` of
// the budget.
Splats seed_splats(const Dataset& dataset, const Layout& layout,
                   std::span<const Sighting> sightings, const Settings& settings, size_t budget);

}  // namespace splat

#pragma once

#include <functional>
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

// The splats of seeding.model, at the run's SH degree. Says what it changed through `warn`.
Splats given_splats(const Settings& settings, const Dataset& dataset,
                    const std::function<void(const std::string&)>& warn);

}  // namespace splat

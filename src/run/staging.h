// How a model is first shown on a web page.
#pragma once

#include <optional>

#include "base/fs.h"
#include "run/inputs.h"
#include "run/orbit.h"

namespace splat {

// A run's own files go by the run's name.
std::string title_of(const fs::path& model);

// From the dataset's first training camera. `model` gives the title.
WriteOptions staging_of(const fs::path& model, const Settings& settings, const Dataset& dataset,
                        const Scenery& scenery, SkyMark sky);
// From a run's orbit. Anything else is framed whole, with `up` or else -Y up.
WriteOptions staging_of(const fs::path& path, const Settings& settings, const OpenedModel& model,
                        std::optional<Vec3d> up, Observer& observer);

// Nothing for a model that belongs to no run.
std::optional<Orbit> orbit_of_run(const OpenedModel& model, Observer& observer);

}  // namespace splat

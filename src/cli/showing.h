// What the commands that put a model on a web page share.
#pragma once

#include <memory>
#include <optional>

#include "cli/command.h"
#include "run/inputs.h"
#include "viewer/server.h"
#include "viewer/staging.h"

namespace splat::cli {

Parameter port_parameter();
Parameter host_parameter();

// At --host and --port.
std::unique_ptr<viewer::Server> open_server(const Arguments& arguments);

// A run's own files go by the run's name.
std::string title_of(const std::filesystem::path& model);

// From the dataset's first training camera. `model` gives the title.
viewer::Staging staging_of(const std::filesystem::path& model, const Settings& settings,
                           const Dataset& dataset, const Scenery& scenery);
// From a run's orbit. Anything else is framed whole, with `up` or else -Y up.
viewer::Staging staging_of(const std::filesystem::path& path, const Settings& settings,
                           const OpenedModel& model, std::optional<Vec3d> up);

// Nothing for a model that belongs to no run.
std::optional<Orbit> orbit_of_run(const OpenedModel& model);

}  // namespace splat::cli

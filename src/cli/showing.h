// What the commands that put a model on a web page share.
#pragma once

#include <memory>
#include <optional>

#include "cli/command.h"
#include "viewer/server.h"
#include "viewer/staging.h"

namespace splat::cli {

Parameter port_parameter();
Parameter host_parameter();

// At --host and --port.
std::unique_ptr<viewer::Server> open_server(const Arguments& arguments);

// From the dataset's first training camera. `model` gives the title.
viewer::Staging staging_of(const std::filesystem::path& model, const Settings& settings,
                           const Dataset& dataset);
// From a finished run's orbit. Anything else is framed whole, with `up` or else -Y up.
viewer::Staging staging_of(const std::filesystem::path& model, const Settings& settings,
                           const Splats& splats, std::optional<Vec3d> up);

}  // namespace splat::cli

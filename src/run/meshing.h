// The job `mesh`.
#pragma once

#include "config/settings.h"
#include "mesh/meshing.h"
#include "run/observer.h"

namespace splat {

// Cuts the training views of a run into parts. Empty if the run is meshed whole.
using PartsOf = std::function<std::vector<mesh::Part>(const fs::path& run, std::span<const View>)>;

// Of the settings it takes `device`, `max_memory`, `max_host_memory` and `threads`.
Report run_mesh(const v1::MeshJob& job, const SettingSources& sources, Observer& observer,
                const PartsOf& parts_of);

// CUDA's if the settings allow it, and otherwise one on the host. It holds no splats yet.
std::unique_ptr<Engine> meshing_engine(Settings settings);

}  // namespace splat

#pragma once

#include <functional>

#include "mesh/fusion.h"
#include "model/mesh.h"
#include "train/scoring/response.h"

namespace splat::mesh {

// Gives each vertex the mean of the photos that show it, less their exposure and vignetting. Near
// photos that face it count most. One that no photo shows takes its neighbours' colour. `depths`
// has a map for each view. `starting` is told of each batch of views.
void colour(Mesh& mesh, std::span<const View> views, std::span<const DepthView> depths,
            const Response& response, float voxel, const std::function<void(size_t)>& starting);

}  // namespace splat::mesh

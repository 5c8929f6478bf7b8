// Fits views' poses to their photos, against a model that stands still.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "raster/engine.h"
#include "train/scoring/response.h"

namespace splat {

// The views, each from the pose of least squared error that was met on the way from its own. The
// engine must be at full precision and have `sh_degree`. It keeps its splats, but loses its views,
// its objective and its optimiser's state. `progress` is given the share that is done.
std::vector<View> aligned_views(Engine& engine, int sh_degree, std::span<const View> views,
                                Vec3f background, const Response& response,
                                const std::function<void(double)>& progress = {});

}  // namespace splat

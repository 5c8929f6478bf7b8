#pragma once

#include "camera/camera.h"
#include "camera/image.h"
#include "data/sample/shapes.h"

namespace splat::sample::toys {

// Ray-traces toys on a round chequered table, with +Z up. They lie within 1.3 of the origin.
Photo trace(const Camera& camera);
// As Scene::depth.
Raster<float> depth(const Camera& camera);
std::vector<Solid> solids();

}  // namespace splat::sample::toys

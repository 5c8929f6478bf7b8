#pragma once

#include "camera/camera.h"
#include "camera/image.h"

namespace splat {

// Ray-traces toys on a round chequered table, with +Z up. They lie within 1.3 of the origin.
Photo trace_sample_scene(const Camera& camera);

}  // namespace splat

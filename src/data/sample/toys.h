#pragma once

#include "camera/camera.h"
#include "camera/image.h"

namespace splat::sample::toys {

// Ray-traces toys on a round chequered table, with +Z up. They lie within 1.3 of the origin.
Photo trace(const Camera& camera);

}  // namespace splat::sample::toys

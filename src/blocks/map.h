#pragma once

#include "blocks/plan.h"

namespace splat::blocks {

// An SVG picture from above: the coarse model, the cameras, and each cell with its number.
std::string map_of(const Plan& plan, const Splats& coarse, std::span<const Camera> cameras);

}  // namespace splat::blocks

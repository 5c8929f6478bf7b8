// The surfaces of buildings and gardens. Each is about 1 on average.
#pragma once

#include "data/sample/scene.h"

namespace splat::sample::paints {

Vec3f grass(const Spot& spot);
Vec3f gravel(const Spot& spot);
Vec3f paving(const Spot& spot);
// These two are for faces that look along X or Y, or slope that way.
Vec3f masonry(const Spot& spot);
Vec3f roof_tiles(const Spot& spot);
Vec3f wood(const Spot& spot);
Vec3f leaves(const Spot& spot);

}  // namespace splat::sample::paints

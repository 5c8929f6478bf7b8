#pragma once

#include <vector>

#include "data/sample/scene.h"

namespace splat::sample {

// Half the size of the house, up to its eaves. It stands on the origin, on level ground at Z = 0,
// and its wall towards +Y is plain white.
inline constexpr Vec3f kHouse{4.5F, 3, 2.3F};

// The half-axes of the path round the house. Nothing stands within 5 m of its inner side.
inline constexpr Vec2<float> kPath{15.5F, 14.5F};

// A house in a garden, with trees, poles and wires.
std::vector<Thing> outdoor_things();

}  // namespace splat::sample

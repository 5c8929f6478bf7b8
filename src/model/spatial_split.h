// Cutting a model into compact parts of equal count.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/packing.h"

namespace splat {

// The leaves of a full binary tree, from left to right, so that each aligned run of 2ⁿ is a node.
// A leaf lists its splats along a Morton curve.
using Leaves = std::vector<std::vector<uint32_t>>;

// Halves `members`, which index `means`, `depth` times at the median of their widest axis.
Leaves split_space(std::span<const Vec3f> means, std::vector<uint32_t> members, int depth);

// Indices along a Morton curve through cubic cells. Each `shift`, from 0 to 1, gives a curve that
// jumps at other places.
std::vector<uint32_t> order_in_cubes(std::span<const Vec3f> points, float shift = 0);

}  // namespace splat

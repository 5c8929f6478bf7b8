// The triangles of marching cubes. Corners are numbered as in field.h.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace splat::mesh {

struct CubeEdge {
  uint8_t corner;  // Its lower end.
  uint8_t axis;

  bool operator==(const CubeEdge&) const = default;
};

using CubeCase = std::vector<std::array<CubeEdge, 3>>;

// By the set of corners that are inside. Cubes that share a side cut it alike, and no other edge of
// a triangle lies in a side. So the surface has no cracks, and no edge with three faces.
const std::array<CubeCase, 256>& cube_cases();

}  // namespace splat::mesh

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "math/vec.h"

namespace splat {

// Anticlockwise, as seen from outside.
using Face = std::array<uint32_t, 3>;

struct Mesh {
  std::vector<Vec3f> positions;
  std::vector<Face> faces;
  std::vector<Vec3<uint8_t>> colours{};  // For each vertex, as a photo has them, or for none.

  // Outwards, and twice as long as the face is large.
  [[nodiscard]] Vec3f area_of(const Face& face) const {
    return cross(positions[face[1]] - positions[face[0]], positions[face[2]] - positions[face[0]]);
  }
  bool operator==(const Mesh&) const = default;
};

// Of unit length, from the faces round each vertex by their areas.
std::vector<Vec3f> normals_of(const Mesh& mesh);

// Keeps the order of the rest.
void drop_unused_vertices(Mesh& mesh);

void append(Mesh& mesh, const Mesh& more);

}  // namespace splat

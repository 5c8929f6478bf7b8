// Changes to how a mesh hangs together.
#pragma once

#include <functional>

#include "model/mesh.h"

namespace splat::mesh {

// Drops the pieces of less area than this, unless one has a vertex where it `may_go_on`.
void drop_small_pieces(Mesh& mesh, double least_area,
                       const std::function<bool(Vec3f)>& may_go_on = {});

// Makes one vertex of those that lie in the same place, with the first one's colour.
void weld(Mesh& mesh);

enum class Borders : uint8_t { kept, free };

// To at most so many faces, as far as the borders and the surface's holes allow. The vertices that
// are left have not moved. It is quickest if faces that follow each other lie together.
void simplify(Mesh& mesh, size_t faces, Borders borders);

// Simplifying can pinch a neck into an edge with four faces. This drops faces until each edge is
// used at most once in each direction.
void unpinch(Mesh& mesh);

}  // namespace splat::mesh

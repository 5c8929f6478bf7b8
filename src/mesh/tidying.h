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

// Simplifying can give an edge four faces: at a thin neck, or where both sides of a seam cut the
// same corner. This leaves each edge used at most once in each direction. Only where turning the
// edge cannot do that does it drop a face.
void unpinch(Mesh& mesh);

}  // namespace splat::mesh

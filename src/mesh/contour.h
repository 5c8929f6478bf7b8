// Marching cubes.
#pragma once

#include <functional>

#include "mesh/field.h"
#include "model/mesh.h"

namespace splat::mesh {

// The surface within the cubes whose eight corners are known, and whose lowest corner lies in a
// brick that is wanted. A vertex depends only on its edge's two voxels, so parts that are made
// apart meet exactly. Faces come in the order of their bricks, and some vertices may be unused.
Mesh contour(const Field& field, const std::function<bool(Place)>& is_wanted);

}  // namespace splat::mesh

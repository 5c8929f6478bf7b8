#pragma once

#include <functional>
#include <span>

#include "model/mesh.h"

namespace splat::mesh {

// To at most so many faces, as far as the pinned vertices and the surface's holes allow. The
// vertices that are left have not moved. Faces that follow each other should lie together. Of a
// large mesh, what is near one of the `eyes` keeps more of its faces.
void simplify(Mesh& mesh, size_t faces, std::span<const Vec3f> eyes,
              const std::function<bool(Vec3f)>& is_pinned = {});

}  // namespace splat::mesh

#pragma once

#include "camera/camera.h"
#include "camera/image.h"
#include "model/mesh.h"

namespace splat::mesh {

// On the CPU. Faces are paler than their colours and lit from beside the camera, to show the shape.
Photo draw(const Mesh& mesh, const Camera& camera, Vec3f background);

}  // namespace splat::mesh

// Meshes as glTF, OBJ, PLY and STL files, which splat only writes. See docs/mesh.md.
#pragma once

#include <string>

#include "base/fs.h"
#include "model/mesh.h"

namespace splat {

enum class MeshFormat : uint8_t { glb, obj, ply, stl };

// The format that the name ends in. Throws UsageError if there is none.
MeshFormat mesh_format_of(const fs::path& path);

struct MeshNotes {
  Vec3d origin{};           // Added to the positions, it gives the coordinates of a survey.
  bool is_upright = false;  // Whether -Y is up. OBJ and STL are then turned to their own up.
};

// The mesh has faces and colours, and is in the frame that a PLY of splats would have.
void write_mesh(const fs::path& path, const Mesh& mesh, const MeshNotes& notes);

}  // namespace splat

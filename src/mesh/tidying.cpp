#include "mesh/tidying.h"

#include <meshoptimizer.h>

#include <cmath>

#include "base/components.h"

namespace splat::mesh {

void drop_small_pieces(Mesh& mesh, double least_area, const std::function<bool(Vec3f)>& may_go_on) {
  Components pieces(mesh.positions.size());
  for (const auto& [a, b, c] : mesh.faces) {
    pieces.join(a, b);
    pieces.join(a, c);
  }
  std::vector<float> areas(mesh.positions.size());
  for (const Face& face : mesh.faces) {
    float& area = areas[pieces.root(face[0])];
    if (area < least_area) area += static_cast<float>(length(mesh.area_of(face).as<double>()) / 2);
  }
  for (uint32_t i = 0; may_go_on && i < mesh.positions.size(); ++i) {
    float& area = areas[pieces.root(i)];
    if (area < least_area && may_go_on(mesh.positions[i])) area = INFINITY;
  }
  std::erase_if(mesh.faces,
                [&](const Face& face) { return areas[pieces.root(face[0])] < least_area; });
}

void weld(Mesh& mesh) {
  if (mesh.faces.empty()) return;
  uint32_t* corners = mesh.faces[0].data();
  meshopt_generateShadowIndexBuffer(corners, corners, 3 * mesh.faces.size(), mesh.positions.data(),
                                    mesh.positions.size(), sizeof(Vec3f), sizeof(Vec3f));
}

}  // namespace splat::mesh

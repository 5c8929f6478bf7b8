#include "model/mesh.h"

#include "base/parallel.h"

namespace splat {

std::vector<Vec3f> normals_of(const Mesh& mesh) {
  std::vector<Vec3f> normals(mesh.positions.size());
  for (const Face& face : mesh.faces) {
    const Vec3f area = mesh.area_of(face);
    for (const uint32_t vertex : face) normals[vertex] += area;
  }
  parallel_each(normals.size(), kSplatGrain, [&](size_t i) {
    const Vec3d sum = normals[i].as<double>();
    normals[i] = length(sum) > 0 ? normalized(sum).as<float>() : Vec3f{0, 0, 1};
  });
  return normals;
}

void drop_unused_vertices(Mesh& mesh) {
  std::vector<uint32_t> places(mesh.positions.size());
  for (const Face& face : mesh.faces) {
    for (const uint32_t vertex : face) places[vertex] = 1;
  }
  uint32_t kept = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] == 0) continue;
    mesh.positions[kept] = mesh.positions[i];
    if (!mesh.colours.empty()) mesh.colours[kept] = mesh.colours[i];
    places[i] = kept++;
  }
  mesh.positions.resize(kept);
  if (!mesh.colours.empty()) mesh.colours.resize(kept);
  parallel_each(mesh.faces.size(), kSplatGrain, [&](size_t i) {
    for (uint32_t& vertex : mesh.faces[i]) vertex = places[vertex];
  });
}

void append(Mesh& mesh, const Mesh& more) {
  const auto first = static_cast<uint32_t>(mesh.positions.size());
  mesh.positions.insert(mesh.positions.end(), more.positions.begin(), more.positions.end());
  mesh.colours.insert(mesh.colours.end(), more.colours.begin(), more.colours.end());
  for (const auto& [a, b, c] : more.faces) mesh.faces.push_back({first + a, first + b, first + c});
}

}  // namespace splat

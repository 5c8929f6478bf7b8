// Depth maps of the toys, and what the tests measure a mesh by.
#pragma once

#include <map>

#include "data/sample/cameras.h"
#include "data/sample/toys.h"
#include "mesh/contour.h"
#include "mesh/fusion.h"

namespace splat::mesh::test {

inline std::vector<DepthView> toy_views(int count, int size) {
  std::vector<DepthView> views;
  for (int i = 0; i < count; ++i) {
    const Camera camera = sample::camera_on({count, 0, 0.15, 0.97}, i, size);
    views.push_back({camera, sample::toys::depth(camera)});
  }
  return views;
}

// Negative inside.
inline float distance_to_toys(Vec3f point) {
  float nearest = INFINITY;
  for (const sample::Solid& solid : sample::toys::solids()) {
    const Vec3f p = point - solid.centre;
    Vec3f beyond = Vec3f{abs(p.x), abs(p.y), abs(p.z)} - solid.half;
    if (solid.kind == sample::Solid::Kind::kSphere) beyond = {length(p) - solid.half.x, -9, -9};
    if (solid.kind == sample::Solid::Kind::kCylinder)
      beyond = {std::hypot(p.x, p.y) - solid.half.x, -9, beyond.z};
    const Vec3f outside{greater(beyond.x, 0.0F), greater(beyond.y, 0.0F), greater(beyond.z, 0.0F)};
    nearest = lesser(nearest, length(outside) + lesser(largest(beyond), 0.0F));
  }
  return nearest;
}

// Of `distance(place)`, for the bricks up to `reach` from the origin. Its voxel is 1.
template <class Measure>
Field field_of(int reach, const Measure& distance) {
  Field field{1, {}, {}};
  for (int i = 0; i < 8 * reach * reach * reach; ++i) {
    const int side = 2 * reach;
    field.keys.push_back(
        key_of({i % side - reach, i / side % side - reach, i / (side * side) - reach}));
  }
  std::ranges::sort(field.keys);
  for (const BrickKey key : field.keys) {
    Brick& brick = field.bricks.emplace_back();
    for (int v = 0; v < kBrickVoxels; ++v)
      brick.distances[v] =
          static_cast<Distance>(100 * distance(voxel_in(place_of(key), v).as<float>()));
  }
  return field;
}

inline Mesh surface_of(const Field& field) {
  Mesh mesh = contour(field, [](Place /*brick*/) { return true; });
  drop_unused_vertices(mesh);
  return mesh;
}

struct Edges {
  size_t repeated = 0;  // In one direction.
  size_t open = 0;
};

inline Edges edges_of(const Mesh& mesh) {
  std::map<std::pair<uint32_t, uint32_t>, int> uses;
  for (const Face& face : mesh.faces) {
    for (int k = 0; k < 3; ++k) ++uses[{face[k], face[(k + 1) % 3]}];
  }
  Edges edges;
  for (const auto& [edge, count] : uses) {
    edges.repeated += count > 1 ? 1 : 0;
    edges.open += uses.contains({edge.second, edge.first}) ? 0 : 1;
  }
  return edges;
}

inline double volume_of(const Mesh& mesh) {
  double sum = 0;
  for (const Face& face : mesh.faces) sum += dot(mesh.positions[face[0]], mesh.area_of(face));
  return sum / 6;
}

}  // namespace splat::mesh::test

#include "mesh/tidying.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "base/components.h"
#include "base/parallel.h"

namespace splat::mesh {
namespace {

// Some faces, with only the vertices that they use.
struct Excerpt {
  std::vector<uint32_t> corners;
  std::vector<Vec3f> positions;
  std::vector<uint32_t> originals;

  Excerpt(const Mesh& mesh, std::span<const Face> faces) {
    constexpr uint32_t kFree = UINT32_MAX;
    std::vector<uint32_t> table(std::bit_ceil(3 * faces.size() + 1), kFree);
    corners.reserve(3 * faces.size());
    for (const Face& face : faces) {
      for (const uint32_t vertex : face) {
        size_t slot = (vertex * 0x9e3779b97f4a7c15U >> 32) & (table.size() - 1);
        while (table[slot] != kFree && originals[table[slot]] != vertex)
          slot = (slot + 1) & (table.size() - 1);
        if (table[slot] == kFree) {
          table[slot] = static_cast<uint32_t>(originals.size());
          originals.push_back(vertex);
          positions.push_back(mesh.positions[vertex]);
        }
        corners.push_back(table[slot]);
      }
    }
  }
};

// Leaves about that share of the faces at the start of the span, and gives how many.
size_t simplify_some(const Mesh& mesh, std::span<Face> faces, double share, Borders borders) {
  constexpr float kAnyError = 1e3F;  // In the mesh's own size.
  Excerpt part(mesh, faces);
  const auto wanted = static_cast<size_t>(share * static_cast<double>(faces.size()));
  const size_t corners = meshopt_simplify(
      part.corners.data(), part.corners.data(), part.corners.size(), &part.positions[0].x,
      part.positions.size(), sizeof(Vec3f), 3 * wanted, kAnyError,
      borders == Borders::kept ? meshopt_SimplifyLockBorder : 0, nullptr);
  for (size_t i = 0; i < corners; ++i) faces[i / 3][i % 3] = part.originals[part.corners[i]];
  return corners / 3;
}

// Runs of faces side by side. Their borders must be kept, unless there is only one.
void simplify_runs(Mesh& mesh, size_t runs, double share, Borders borders) {
  const size_t count = mesh.faces.size();
  const auto start_of = [&](size_t run) { return mesh.faces.data() + run * count / runs; };
  std::vector<size_t> kept(runs);
  parallel_each(runs, [&](size_t run) {
    kept[run] = simplify_some(mesh, {start_of(run), start_of(run + 1)}, share,
                              runs > 1 ? Borders::kept : borders);
  });
  std::vector<Face> faces;
  faces.reserve(std::reduce(kept.begin(), kept.end()));
  for (size_t run = 0; run < runs; ++run)
    faces.insert(faces.end(), start_of(run), start_of(run) + kept[run]);
  mesh.faces = std::move(faces);
}

// For each vertex, the faces that use it.
class Fans {
 public:
  explicit Fans(const Mesh& mesh)
      : starts_(mesh.positions.size() + 1), faces_(3 * mesh.faces.size()) {
    for (const Face& face : mesh.faces) {
      for (const uint32_t vertex : face) ++starts_[vertex];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (size_t i = mesh.faces.size(); i-- > 0;) {
      for (const uint32_t vertex : mesh.faces[i])
        faces_[--starts_[vertex]] = static_cast<uint32_t>(i);
    }
  }
  [[nodiscard]] std::span<const uint32_t> round(uint32_t vertex) const {
    return {faces_.data() + starts_[vertex], faces_.data() + starts_[vertex + 1]};
  }

 private:
  std::vector<size_t> starts_;
  std::vector<uint32_t> faces_;
};

bool has_edge(const Face& face, uint32_t from, uint32_t to) {
  return (face[0] == from && face[1] == to) || (face[1] == from && face[2] == to) ||
         (face[2] == from && face[0] == to);
}

}  // namespace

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

void simplify(Mesh& mesh, size_t faces, Borders borders) {
  constexpr size_t kRunFaces = 100'000;
  // Every run loses the same share, so later rounds, on larger parts, must have some choice left.
  constexpr double kLeastShare = 0.2;
  size_t run_faces = kRunFaces;
  while (mesh.faces.size() > faces) {
    const size_t before = mesh.faces.size();
    const size_t runs = divide_up(before, run_faces);
    const double share = static_cast<double>(faces) / static_cast<double>(before);
    simplify_runs(mesh, runs, runs > 1 ? greater(0.995 * share, kLeastShare) : share, borders);
    // Borders, or the seams between runs, are holding it up.
    const bool is_slow = 2 * (before - mesh.faces.size()) < before - faces;
    if (is_slow && runs == 1 && (borders == Borders::kept || mesh.faces.size() == before)) break;
    if (is_slow) run_faces *= 8;
  }
}

void unpinch(Mesh& mesh) {
  const Fans fans(mesh);
  const auto drop_where = [&](std::vector<char>& dropped, const auto& is_spoilt_by) {
    const std::vector<char> before = dropped;
    parallel_each(mesh.faces.size(), kSplatGrain, [&](size_t i) {
      for (int k = 0; k < 3; ++k) {
        for (const uint32_t other : fans.round(mesh.faces[i][k])) {
          if (other != i && before[other] == 0 && is_spoilt_by(i, k, other)) dropped[i] = 1;
        }
      }
    });
  };
  std::vector<char> dropped(mesh.faces.size());
  // Two faces back to back are a fin, and leave no hole.
  drop_where(dropped, [&](size_t i, int /*k*/, uint32_t other) {
    const auto [a, b, c] = mesh.faces[i];
    return has_edge(mesh.faces[other], b, a) && has_edge(mesh.faces[other], c, b);
  });
  drop_where(dropped, [&](size_t i, int k, uint32_t other) {
    return other < i && has_edge(mesh.faces[other], mesh.faces[i][k], mesh.faces[i][(k + 1) % 3]);
  });
  std::erase_if(mesh.faces,
                [&](const Face& face) { return dropped[&face - mesh.faces.data()] != 0; });
}

}  // namespace splat::mesh

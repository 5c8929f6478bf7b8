#include <algorithm>
#include <numeric>
#include <set>
#include <span>

#include "base/parallel.h"
#include "mesh/tidying.h"

namespace splat::mesh {
namespace {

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

class Unpincher {
 public:
  explicit Unpincher(Mesh& mesh) : faces_(mesh.faces), fans_(mesh), dropped_(faces_.size()) {}

  // Two faces back to back leave no hole.
  void drop_fins() {
    parallel_each(faces_.size(), kSplatGrain, [&](size_t i) {
      const auto [a, b, c] = faces_[i];
      for (const uint32_t other : fans_.round(a)) {
        if (has_edge(faces_[other], b, a) && has_edge(faces_[other], c, b)) dropped_[i] = 1;
      }
    });
  }

  // The faces that have an edge of an earlier one.
  [[nodiscard]] std::vector<uint32_t> repeaters() const {
    std::vector<char> marks(faces_.size());
    parallel_each(faces_.size(), kSplatGrain, [&](size_t i) {
      marks[i] =
          static_cast<char>(dropped_[i] == 0 && (repeats(i, 0) || repeats(i, 1) || repeats(i, 2)));
    });
    std::vector<uint32_t> found;
    for (uint32_t i = 0; i < marks.size(); ++i) {
      if (marks[i] != 0) found.push_back(i);
    }
    return found;
  }

  // Swaps a repeated edge of that face for the other diagonal of it and a neighbour, if it can.
  void turn_edge(uint32_t face) {
    for (int k = 0; k < 3 && !turned_.contains(face); ++k) {
      if (!repeats(face, k)) continue;
      const uint32_t a = faces_[face][k];
      const uint32_t b = faces_[face][(k + 1) % 3];
      const uint32_t c = faces_[face][(k + 2) % 3];
      for (const uint32_t other : fans_.round(b)) {
        if (dropped_[other] != 0 || turned_.contains(other) || !has_edge(faces_[other], b, a))
          continue;
        const uint32_t d = faces_[other][0] ^ faces_[other][1] ^ faces_[other][2] ^ a ^ b;
        if (c == d || is_used(c, d, SIZE_MAX) || is_used(d, c, SIZE_MAX)) continue;
        faces_[face] = {a, d, c};
        faces_[other] = {b, c, d};
        turned_.insert({face, other});
        break;
      }
    }
  }

  void drop(uint32_t face) { dropped_[face] = 1; }
  void finish() {
    std::erase_if(faces_, [&](const Face& face) { return dropped_[&face - faces_.data()] != 0; });
  }

 private:
  // It misses the edges that turning has made.
  [[nodiscard]] bool is_used(uint32_t from, uint32_t to, size_t before) const {
    return std::ranges::any_of(fans_.round(from), [&](uint32_t face) {
      return face < before && dropped_[face] == 0 && has_edge(faces_[face], from, to);
    });
  }
  [[nodiscard]] bool repeats(size_t face, int k) const {
    return is_used(faces_[face][k], faces_[face][(k + 1) % 3], face);
  }

  std::vector<Face>& faces_;
  Fans fans_;
  std::vector<char> dropped_;
  std::set<uint32_t> turned_;
};

}  // namespace

void unpinch(Mesh& mesh) {
  for (const bool is_last : {false, true}) {
    Unpincher round(mesh);
    round.drop_fins();
    const std::vector<uint32_t> faces = round.repeaters();
    for (const uint32_t face : faces) is_last ? round.drop(face) : round.turn_edge(face);
    round.finish();
    if (faces.empty()) return;
  }
}

}  // namespace splat::mesh

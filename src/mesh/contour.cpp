#include "mesh/contour.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/parallel.h"
#include "mesh/cube_cases.h"
#include "splat/error.h"

namespace splat::mesh {
namespace {

constexpr size_t kBricksAtOnce = 32;
constexpr int kPaddedSide = kBrickSide + 1;
constexpr uint32_t kAbsentBrick = UINT32_MAX;

// A brick, and its seven neighbours on its upper sides, by a cube's corners.
using Neighbours = std::array<uint32_t, 8>;

// For a place from 0 to kBrickSide along each axis: which neighbour has it, and as which voxel.
std::pair<int, int> locate(Place at) {
  return {at.x / kBrickSide + at.y / kBrickSide * 2 + at.z / kBrickSide * 4,
          at.x % kBrickSide + (at.y % kBrickSide + at.z % kBrickSide * kBrickSide) * kBrickSide};
}

// A brick's voxels and the next along each axis, with a bit for each in a word for its row.
class Padded {
 public:
  Padded(const Field& field, const Neighbours& neighbours) {
    for (int row = 0; row < kPaddedSide * kPaddedSide; ++row) {
      for (int x = 0; x < kPaddedSide; ++x) {
        const auto [which, voxel] = locate({x, row % kPaddedSide, row / kPaddedSide});
        const uint32_t brick = neighbours[which];
        const Distance distance =
            brick == kAbsentBrick ? kUnknown : field.bricks[brick].distances[voxel];
        distances_[row][x] = distance;
        inside_[row] |= static_cast<unsigned>(distance < 0 && distance != kUnknown) << x;
        outside_[row] |= static_cast<unsigned>(distance >= 0) << x;
      }
    }
  }

  [[nodiscard]] float at(Place p) const { return distances_[p.y + p.z * kPaddedSide][p.x]; }

  // The edges from a row's voxels along an axis that the surface crosses.
  [[nodiscard]] uint8_t crossings(int y, int z, int axis) const {
    const int row = y + z * kPaddedSide;
    const int next = row + std::array{0, 1, kPaddedSide}[axis];
    const int shift = axis == 0 ? 1 : 0;
    return static_cast<uint8_t>((inside_[row] & outside_[next] >> shift) |
                                (outside_[row] & inside_[next] >> shift));
  }

  // Calls visit(place, case) for each cube that has a surface.
  template <class Visit>
  void for_each_cube(const Visit& visit) const {
    for (int z = 0; z < kBrickSide; ++z) {
      for (int y = 0; y < kBrickSide; ++y) {
        const int first = y + z * kPaddedSide;
        const std::array rows{first, first + 1, first + kPaddedSide, first + kPaddedSide + 1};
        unsigned known = ~0U;
        unsigned in = 0;
        unsigned out = 0;
        for (const int row : rows) {
          known &= inside_[row] | outside_[row];
          in |= inside_[row];
          out |= outside_[row];
        }
        for (unsigned cubes = known & known >> 1 & (in | in >> 1) & (out | out >> 1); cubes != 0;
             cubes &= cubes - 1) {
          const int x = std::countr_zero(cubes);
          unsigned corners = 0;
          for (int i = 0; i < 4; ++i) corners |= (inside_[rows[i]] >> x & 3U) << 2 * i;
          visit(Place{x, y, z}, cases_[corners]);
        }
      }
    }
  }

 private:
  const std::array<CubeCase, 256>& cases_ = cube_cases();
  std::array<std::array<Distance, kPaddedSide>, size_t{kPaddedSide} * kPaddedSide> distances_;
  std::array<unsigned, size_t{kPaddedSide} * kPaddedSide> inside_{}, outside_{};
};

// A brick's vertices are numbered by axis and then by voxel. A word has a slice along z.
struct Crossings {
  static constexpr int kWords = 3 * kBrickSide;

  std::array<uint64_t, kWords> bits{};
  std::array<uint16_t, kWords + 1> before{};

  Crossings() = default;
  explicit Crossings(const Padded& voxels) {
    for (int word = 0; word < kWords; ++word) {
      for (int y = 0; y < kBrickSide; ++y)
        bits[word] |= uint64_t{voxels.crossings(y, word % kBrickSide, word / kBrickSide)}
                      << kBrickSide * y;
      before[word + 1] = static_cast<uint16_t>(before[word] + std::popcount(bits[word]));
    }
  }

  [[nodiscard]] uint32_t rank_of(int voxel, int axis) const {
    const int word = axis * kBrickSide + voxel / 64;
    return before[word] + std::popcount(bits[word] & ((uint64_t{1} << voxel % 64) - 1));
  }
};

void write_vertices(const Padded& voxels, const Crossings& crossings, Place brick, float size,
                    Vec3f* vertex) {
  // Vertices of two edges never meet at a corner.
  constexpr float kLeastShare = 1.0F / 32;
  for (int word = 0; word < Crossings::kWords; ++word) {
    const Place step = corner_offset(1U << word / kBrickSide);
    for (uint64_t bits = crossings.bits[word]; bits != 0; bits &= bits - 1) {
      const Place own = voxel_in({}, word % kBrickSide * 64 + std::countr_zero(bits));
      const float share = voxels.at(own) / (voxels.at(own) - voxels.at(own + step));
      *vertex++ = size * ((kBrickSide * brick + own).as<float>() +
                          clamped(share, kLeastShare, 1 - kLeastShare) * step.as<float>());
    }
  }
}

Neighbours neighbours_of(const Field& field, Place brick) {
  Neighbours neighbours{};
  for (unsigned corner = 0; corner < neighbours.size(); ++corner) {
    const BrickKey key = key_of(brick + corner_offset(corner));
    const auto found = std::ranges::lower_bound(field.keys, key);
    neighbours[corner] = found != field.keys.end() && *found == key
                             ? static_cast<uint32_t>(found - field.keys.begin())
                             : kAbsentBrick;
  }
  return neighbours;
}

}  // namespace

Mesh contour(const Field& field, const std::function<bool(Place)>& is_wanted) {
  const size_t count = field.keys.size();
  std::vector<Neighbours> neighbours(count);
  std::vector<Crossings> crossings(count);
  std::vector<size_t> first_vertex(count + 1);
  std::vector<size_t> first_face(count + 1);
  parallel_each(count, kBricksAtOnce, [&](size_t i) {
    const Place brick = place_of(field.keys[i]);
    neighbours[i] = neighbours_of(field, brick);
    const Padded voxels(field, neighbours[i]);
    crossings[i] = Crossings(voxels);
    first_vertex[i + 1] = crossings[i].before.back();
    if (!is_wanted(brick)) return;
    voxels.for_each_cube(
        [&](Place /*cube*/, const CubeCase& faces) { first_face[i + 1] += faces.size(); });
  });
  std::partial_sum(first_vertex.begin(), first_vertex.end(), first_vertex.begin());
  std::partial_sum(first_face.begin(), first_face.end(), first_face.begin());
  if (first_vertex.back() > UINT32_MAX / 8)
    throw Error("the surface is too large; give a larger --voxel");

  Mesh mesh;
  parallel_each(2, [&](size_t i) {
    i == 0 ? mesh.positions.resize(first_vertex.back()) : mesh.faces.resize(first_face.back());
  });
  parallel_each(count, kBricksAtOnce, [&](size_t i) {
    if (first_vertex[i] == first_vertex[i + 1] && first_face[i] == first_face[i + 1]) return;
    const Padded voxels(field, neighbours[i]);
    write_vertices(voxels, crossings[i], place_of(field.keys[i]), field.voxel,
                   mesh.positions.data() + first_vertex[i]);
    if (first_face[i] == first_face[i + 1]) return;
    Face* face = &mesh.faces[first_face[i]];
    voxels.for_each_cube([&](Place cube, const CubeCase& faces) {
      const auto vertex_on = [&](CubeEdge edge) {
        const auto [which, voxel] = locate(cube + corner_offset(edge.corner));
        const uint32_t brick = neighbours[i][which];
        return static_cast<uint32_t>(first_vertex[brick]) +
               crossings[brick].rank_of(voxel, edge.axis);
      };
      for (const auto& [a, b, c] : faces) *face++ = {vertex_on(a), vertex_on(b), vertex_on(c)};
    });
  });
  return mesh;
}

}  // namespace splat::mesh

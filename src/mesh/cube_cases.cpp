#include "mesh/cube_cases.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>

namespace splat::mesh {
namespace {

struct Cut {
  CubeEdge from, to;
};

CubeEdge edge_between(unsigned a, unsigned b) {
  return {static_cast<uint8_t>(a & b), static_cast<uint8_t>(std::countr_zero(a ^ b))};
}

// Each run of inside corners round a side is cut off by itself.
std::vector<Cut> cuts_of(unsigned inside) {
  std::vector<Cut> cuts;
  for (unsigned side = 0; side < 6; ++side) {
    const unsigned axis = side / 2;
    const unsigned base = side % 2 << axis;
    unsigned u = 1U << (axis + 1) % 3;
    unsigned v = 1U << (axis + 2) % 3;
    if (side % 2 == 0) std::swap(u, v);
    const std::array round{base, base | u, base | u | v, base | v};  // Anticlockwise from outside.
    const auto is_inside = [&](unsigned i) { return (inside >> round[i % 4] & 1U) != 0; };
    const auto edge_after = [&](unsigned i) {
      return edge_between(round[i % 4], round[(i + 1) % 4]);
    };
    for (unsigned i = 0; i < 4; ++i) {
      if (is_inside(i) || !is_inside(i + 1)) continue;
      unsigned last = i + 1;
      while (is_inside(last + 1)) ++last;
      cuts.push_back({edge_after(i), edge_after(last)});
    }
  }
  return cuts;
}

bool share_a_side(CubeEdge a, CubeEdge b) {
  return (~(a.corner ^ b.corner) & ~(1U << a.axis) & ~(1U << b.axis) & 7U) != 0;
}

// Triangles that fill the loop, if there are any whose diagonals all go through the cube.
std::optional<CubeCase> filled(std::span<const CubeEdge> loop) {
  if (loop.size() < 3) return CubeCase();
  for (size_t tip = 1; tip + 1 < loop.size(); ++tip) {
    if (tip > 1 && share_a_side(loop.front(), loop[tip])) continue;
    if (tip + 2 < loop.size() && share_a_side(loop[tip], loop.back())) continue;
    std::optional<CubeCase> before = filled(loop.first(tip + 1));
    const std::optional<CubeCase> after = filled(loop.subspan(tip));
    if (!before || !after) continue;
    before->push_back({loop.front(), loop[tip], loop.back()});
    before->insert(before->end(), after->begin(), after->end());
    return before;
  }
  return std::nullopt;
}

CubeCase case_of(unsigned inside) {
  CubeCase triangles;
  for (std::vector<Cut> cuts = cuts_of(inside); !cuts.empty();) {
    std::vector<CubeEdge> loop;
    for (auto cut = cuts.begin(); cut != cuts.end();) {
      loop.push_back(cut->to);
      cuts.erase(cut);
      cut = std::ranges::find(cuts, loop.back(), &Cut::from);
    }
    std::ranges::copy(filled(loop).value(), std::back_inserter(triangles));
  }
  return triangles;
}

}  // namespace

const std::array<CubeCase, 256>& cube_cases() {
  static const auto cases = [] {
    std::array<CubeCase, 256> all;
    for (unsigned inside = 0; inside < all.size(); ++inside) all[inside] = case_of(inside);
    return all;
  }();
  return cases;
}

}  // namespace splat::mesh

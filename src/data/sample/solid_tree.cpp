#include "data/sample/solid_tree.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>
#include <tuple>

namespace splat::sample {
namespace {

constexpr std::array kCoordinates{&Vec3f::x, &Vec3f::y, &Vec3f::z};

struct Bounds {
  Vec3f low{kNever, kNever, kNever};
  Vec3f high{-kNever, -kNever, -kNever};

  void add(const Solid& solid) {
    constexpr float kMargin = 1e-3F;  // For rounding, which must not cull a grazing ray.
    const Vec3f reach = solid.reach();
    for (const auto axis : kCoordinates) {
      low.*axis = lesser(low.*axis, solid.centre.*axis - reach.*axis - kMargin);
      high.*axis = greater(high.*axis, solid.centre.*axis + reach.*axis + kMargin);
    }
  }

  [[nodiscard]] float area() const {
    const Vec3f size = high - low;
    return dot(size, {size.y, size.z, size.x});
  }
};

Bounds bounds_of(std::span<const Solid> solids, std::span<const int> members) {
  Bounds bounds;
  for (const int member : members) bounds.add(solids[member]);
  return bounds;
}

// Orders the members, and gives the cut that costs least by the surface area heuristic.
size_t cheapest_cut(std::span<const Solid> solids, std::span<int> members) {
  const auto sort_along = [&](float Vec3f::* axis) {
    std::ranges::sort(members, {}, [&](int i) { return std::pair{solids[i].centre.*axis, i}; });
  };
  float least = kNever;
  size_t best_cut = 1;
  auto best_axis = kCoordinates[0];
  std::vector<float> cost_after(members.size());
  for (const auto axis : kCoordinates) {
    sort_along(axis);
    Bounds before;
    Bounds after;
    for (size_t cut = members.size(); cut-- > 1;) {
      after.add(solids[members[cut]]);
      cost_after[cut] = after.area() * static_cast<float>(members.size() - cut);
    }
    for (size_t cut = 1; cut < members.size(); ++cut) {
      before.add(solids[members[cut - 1]]);
      const float cost = before.area() * static_cast<float>(cut) + cost_after[cut];
      if (cost < least) std::tie(least, best_cut, best_axis) = std::tuple{cost, cut, axis};
    }
  }
  sort_along(best_axis);
  return best_cut;
}

}  // namespace

SolidTree::SolidTree(std::vector<Solid> solids) : solids_(std::move(solids)) {
  std::vector<int> members(solids_.size());
  std::iota(members.begin(), members.end(), 0);
  add_branch(members, 0);
}

int SolidTree::add_branch(std::span<int> members, int depth) {
  if (members.size() == 1 && depth > 0) return ~members[0];
  if (depth == kMostDepth) throw std::logic_error("too many solids lie in one place");
  std::vector<std::span<int>> parts{members};
  while (parts.size() < lesser<size_t>(kBranches, members.size())) {
    std::span<int>& widest = *std::ranges::max_element(parts, {}, [&](std::span<int> part) {
      return part.size() > 1 ? bounds_of(solids_, part).area() : 0;
    });
    const std::span<int> rest = widest.subspan(cheapest_cut(solids_, widest));
    widest = widest.first(widest.size() - rest.size());
    parts.push_back(rest);
  }
  // The last is walked first. A large solid is the likeliest to cut a ray short.
  std::ranges::stable_sort(parts, std::greater(), &std::span<int>::size);
  const int index = static_cast<int>(nodes_.size());
  nodes_.emplace_back();
  parts.resize(kBranches);  // No ray meets the bounds of nothing.
  Node node{};
  for (int lane = 0; lane < kBranches; ++lane) {
    const Bounds bounds = bounds_of(solids_, parts[lane]);
    for (int axis = 0; axis < 3; ++axis) {
      node.sides[axis][0][lane] = bounds.low.*kCoordinates[axis];
      node.sides[axis][1][lane] = bounds.high.*kCoordinates[axis];
    }
    if (!parts[lane].empty()) node.branches[lane] = add_branch(parts[lane], depth + 1);
  }
  nodes_[index] = node;
  return index;
}

// Calls `is_done` for each solid whose bounds the ray enters within `reach`, which it may shorten.
template <class Visit>
void SolidTree::walk(const Ray& ray, const float& reach, const Visit& is_done) const {
  Lanes start[3];
  Lanes pace[3];
  int near_side[3];
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    start[axis] = Lanes{} + ray.origin.*kCoordinates[axis];
    pace[axis] = 1 / (ray.direction.*kCoordinates[axis] - Lanes{});
    near_side[axis] = pace[axis][0] < 0 ? 1 : 0;
  }
  std::array<int, kMostDepth * kBranches> waiting;
  waiting[0] = 0;
  for (int count = 1; count > 0;) {
    const int branch = waiting[--count];
    if (branch < 0) {
      if (is_done(~branch)) return;
      continue;
    }
    const Node& node = nodes_[branch];
    Lanes enter{};
    Lanes leave = enter + reach;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
      const Lanes near = (node.sides[axis][near_side[axis]] - start[axis]) * pace[axis];
      const Lanes far = (node.sides[axis][1 - near_side[axis]] - start[axis]) * pace[axis];
      enter = near > enter ? near : enter;
      leave = far < leave ? far : leave;
    }
    const auto is_met = enter <= leave;  // 0 or -1.
#pragma GCC unroll 4
    for (int lane = 0; lane < kBranches; ++lane) {
      waiting[count] = node.branches[lane];
      count -= is_met[lane];
    }
  }
}

Hit SolidTree::first_hit(const Ray& ray) const {
  Hit hit;
  walk(ray, hit.distance, [&](int solid) {
    hit.consider(solid, solids_[solid].span(ray));
    return false;
  });
  return hit;
}

bool SolidTree::is_blocked(const Ray& ray, float reach, int except) const {
  bool blocked = false;
  walk(ray, reach, [&](int solid) {
    if (solid == except) return false;
    const Span span = solids_[solid].span(ray);
    return blocked = span.is_hit() && span.enter < reach;
  });
  return blocked;
}

}  // namespace splat::sample

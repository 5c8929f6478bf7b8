#include "model/spatial_split.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/ranges.h"
#include "model/edit.h"

namespace splat {
namespace {

struct Member {
  Vec3f mean;
  uint32_t index;
};

// By the middle 80% of a sample, so that strays do not choose it.
float Vec3f::* widest_axis(std::span<const Member> members) {
  constexpr size_t kSamples = 500;
  return std::ranges::max(kChannels, {}, [&](float Vec3f::* axis) {
    std::array<float, kSamples> sample;
    for (size_t k = 0; k < kSamples; ++k)
      sample[k] = members[k * members.size() / kSamples].mean.*axis;
    std::ranges::sort(sample);
    return sample[kSamples - 1 - kSamples / 10] - sample[kSamples / 10];
  });
}

void split_among(std::span<Member> members, std::span<std::vector<uint32_t>> leaves) {
  if (members.empty()) return;
  if (leaves.size() == 1) {
    const auto means = mapped(members, [](const Member& member) { return member.mean; });
    leaves[0] = mapped(order_in_cubes(means), [&](uint32_t k) { return members[k].index; });
    return;
  }
  const size_t half = members.size() / 2;
  std::ranges::nth_element(members, members.begin() + static_cast<ptrdiff_t>(half), {},
                           [axis = widest_axis(members)](const Member& member) {
                             return std::pair{member.mean.*axis, member.index};
                           });
  parallel_each(2, [&](size_t side) {
    split_among(side == 0 ? members.first(half) : members.subspan(half),
                leaves.subspan(side * leaves.size() / 2, leaves.size() / 2));
  });
}

}  // namespace

Leaves split_space(std::span<const Vec3f> means, std::vector<uint32_t> members, int depth) {
  std::vector<Member> placed = mapped(members, [&](uint32_t i) { return Member{means[i], i}; });
  members = std::vector<uint32_t>();
  Leaves leaves(size_t{1} << depth);
  split_among(placed, leaves);
  return leaves;
}

std::vector<uint32_t> order_in_cubes(std::span<const Vec3f> points, float shift) {
  Bounds cube;
  for (const Vec3f& point : points) cube.include(point);
  const Vec3d side = largest(cube.size()) * Vec3d{1, 1, 1};
  const Vec3d low = cube.low.as<double>() - double{shift} * side;
  return spatial_order(points,
                       {each_of(low, finite_float), each_of(low + 2.0 * side, finite_float)});
}

}  // namespace splat
